import { z } from "zod";
import { checked } from "./check.js";
import { errorCodes, refuse } from "./errors.js";
import type { Delivery, Origin, Tokens } from "./facts.js";
import { action, count, identifier, sha256, text, threadId, words } from "./fields.js";
import {
  CHAIR,
  type CommandType,
  clearances,
  commandTypes,
  type Data,
  ENGINE,
  eraseReasons,
  eventKindOf,
  haltReasons,
  IDENTIFIER,
  type Interface,
  PRINCIPAL,
  type Role,
  skipReasons,
  statuses,
  verdicts,
} from "./vocabulary.js";

export const envelopeSchema = z.strictObject({
  type: z.enum(commandTypes),
  threadId: threadId.nullish().describe("Only a convene may omit it."),
  id: identifier.nullish().describe("Unique within the thread. Makes sending again safe."),
  actor: identifier.nullish().describe("Who speaks. For propose and critique, the member."),
  task: identifier.nullish().describe("The key of the task that this answers or skips."),
  tokens: z
    .strictObject({
      input: count.nullish(),
      output: count.nullish(),
      thinking: count.nullish(),
      model: identifier.nullish(),
      usd: z.number().min(0).nullish().describe("What the turn cost, in dollars."),
      partial: z.literal(true).nullish().describe("More was spent than is known."),
    })
    .nullish(),
  runId: identifier.nullish(),
  causedBy: identifier.nullish(),
  data: z.looseObject({}).nullish(),
});

export const skipSchema = z.looseObject({
  scope: z.enum(["member", "round", "council"]),
  reason: z.enum(skipReasons),
  member: identifier.nullish(),
  detail: text.nullish(),
  question: text.nullish(),
});
export const ruleSchema = z.looseObject({ verdict: z.enum(verdicts), reason: words, decision: words.nullish() });
export const redeemSchema = z.looseObject({ action });
export const expireSchema = z.looseObject({});
export const haltSchema = z.looseObject({ reason: z.enum(haltReasons), detail: text.nullish() });
export const resolveSchema = z.looseObject({
  answer: words.nullish(),
  correct: z.boolean().nullish(),
  // Rules 1 took any value under this key.
  members: z
    .union([z.record(identifier, z.boolean()), z.unknown()])
    .optional()
    .describe("Whether each of these members' last answer was right."),
});
export const eraseSchema = z.looseObject({ reason: z.enum(eraseReasons) });

export const problemSchema = z.strictObject({ code: z.enum(errorCodes), message: text, path: text.optional() });

export const replySchema = z.discriminatedUnion("ok", [
  z.object({
    id: identifier.nullable(),
    threadId,
    ok: z.literal(true),
    duplicate: z.boolean(),
    status: z.enum(statuses),
    clearance: z.enum(clearances),
    events: z.array(z.strictObject({ seq: count, kind: z.enum(eventKindOf), hash: sha256 })),
  }),
  z.object({ id: identifier.nullable(), threadId: threadId.nullable(), ok: z.literal(false), error: problemSchema }),
]);

/** A command as a planner writes it. */
export type Envelope = z.infer<typeof envelopeSchema>;
export type Reply = z.infer<typeof replySchema>;
export type SkipData = z.infer<typeof skipSchema>;
export type HaltData = z.infer<typeof haltSchema>;
export type RuleData = z.infer<typeof ruleSchema>;
export type ResolveData = z.infer<typeof resolveSchema>;

/** What a command may say of itself beyond its type, thread and payload. `null` has become absent. */
type Particulars = {
  readonly [Field in Exclude<keyof Envelope, "type" | "threadId" | "data" | "tokens">]?:
    | NonNullable<Envelope[Field]>
    | undefined;
};

/** A command whose envelope is valid and complete. Its payload is still to be judged. */
export interface Command extends Particulars {
  readonly type: CommandType;
  readonly threadId: string;
  readonly actor: string;
  readonly data: Data;
  readonly tokens?: Tokens | undefined;
}

/** What the way in vouches for. No command can say these things of itself. */
export interface Sender {
  readonly via: Interface;
  readonly role: Role;
  /** The name of the token that was shown. */
  readonly by?: string | undefined;
  /** The engine's own runner, which called the model itself. */
  readonly runner?: true | undefined;
  /** The caller's W3C trace context. Only a thread's first event keeps it. */
  readonly traceparent?: string | undefined;
  /** The place in an ordered transport that the command came from. */
  readonly delivery?: Delivery | undefined;
  /** On a thread's first command: that it was imported or forked. */
  readonly origin?: Origin | undefined;
  /** An importer made this command up, because the source has no such turn. */
  readonly supplied?: true | undefined;
}

export const memberNamedIn = (data: Data): unknown => data.modelBinding ?? data.specialist;

function actorOf({ type, actor }: Envelope, data: Data): string {
  if (actor === ENGINE) refuse("INVALID_COMMAND", "Only the engine speaks as engine. Name another actor.", "actor");
  if (actor != null) return actor;
  if (type === "rule" || type === "erase" || type === "expire") return PRINCIPAL;
  if (type === "redeem") return "executor";
  if (type === "halt") return "runner";
  if (type !== "propose" && type !== "critique") return CHAIR;
  const member = memberNamedIn(data);
  if (typeof member === "string" && IDENTIFIER.test(member)) return member;
  return refuse("INVALID_COMMAND", `A ${type} needs an actor: the id of the member who speaks.`, "actor");
}

function tokensOf({ tokens }: Envelope): Tokens | undefined {
  const known = tokens ? Object.entries(tokens).filter(([, value]) => value != null) : [];
  return known.length > 0 ? Object.fromEntries(known) : undefined;
}

export function readCommand(value: unknown, newThreadId: () => string): Command {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    refuse("INVALID_COMMAND", 'A command is a JSON object, such as {"type": "convene", "data": {…}}.');
  }
  const envelope = checked(envelopeSchema, value, "");
  if (envelope.threadId == null && envelope.type !== "convene") {
    refuse("INVALID_COMMAND", "threadId is missing. Only a convene may leave it out.", "threadId");
  }
  const data = envelope.data ?? {};
  return {
    type: envelope.type,
    threadId: envelope.threadId ?? newThreadId(),
    actor: actorOf(envelope, data),
    data,
    id: envelope.id ?? undefined,
    task: envelope.task ?? undefined,
    tokens: tokensOf(envelope),
    runId: envelope.runId ?? undefined,
    causedBy: envelope.causedBy ?? undefined,
  } satisfies Record<keyof Envelope, unknown>;
}
