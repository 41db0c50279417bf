import { z } from "zod";
import { gateSchema, originSchema } from "../domain/facts.js";
import { count, identifier, instant, sha256, share, tags, text, threadId } from "../domain/fields.js";
import {
  clearances,
  haltReasons,
  protocolNames,
  riskTiers,
  skipReasons,
  skipScopes,
  statuses,
  verdicts,
} from "../domain/vocabulary.js";

/** Text that is `null` where it was never given, and after erasure. */
export const erasable = text.nullable();

const annotation = { by: identifier, at: instant };

export const commonRecordSchema = z.object({
  threadId,
  protocol: z.enum(protocolNames).nullable(),
  rules: count.nullable().describe("The version of the rules that it is judged by."),
  question: erasable,
  context: erasable,
  tags,
  riskTier: z.enum(riskTiers).nullable(),
  action: z
    .union([text, z.looseObject({})])
    .nullable()
    .describe("What the decision gates."),
  gatesAction: z.boolean().describe("The members were shown an action. It outlives erasure."),
  proceedOn: z.array(text).nullable().describe("The options that clear."),
  files: z.array(text).nullable().describe("The names of the brief's files."),
  metadata: z.unknown(),
  convenedBy: identifier.nullable().describe("The name of the token that convened it."),
  relayed: z.boolean().describe("A planner, not the runner or a principal, sent a member's turn."),
  runId: identifier.nullable(),
  origin: originSchema.nullable().describe("Where an imported or forked thread came from."),
  supplied: z.array(count).describe("The events that an importer supplied, by seq."),
  convenedAt: instant,
  closedAt: instant.nullable(),
  status: z.enum(statuses),
  waitingFor: z.array(identifier).describe("Who owes a turn."),
  members: z.array(
    z.looseObject({ id: identifier, state: z.enum(["seated", "skipped"]), model: identifier.optional() }),
  ),
  rounds: count,
  decision: erasable,
  confidence: z.union([share, z.object({ level: z.enum(["high", "medium", "low"]), reason: erasable })]).nullable(),
  gate: gateSchema.nullable(),
  signOff: z.array(
    z.object({
      member: identifier,
      endorse: z.boolean(),
      confidence: share.nullable(),
      reason: erasable,
      proceed: z.boolean().nullable(),
    }),
  ),
  votedDown: z.boolean().describe("The members decided against going ahead."),
  askedAgain: threadId.nullable().describe("Another thread that asked for the same action."),
  awaitingRuling: z.boolean(),
  ruleBy: instant.nullable().describe("When the time to rule runs out."),
  unruled: z.boolean().describe("It ran out, and nobody had ruled."),
  clearance: z.enum(clearances).describe("The one field that a planner acts on."),
  clearedDecision: erasable,
  expiresAt: instant.nullable().describe("Until when the action can be redeemed."),
  redeemed: z.object(annotation).nullable(),
  ruling: z
    .looseObject({ verdict: z.enum(verdicts), reason: erasable, decision: erasable.optional(), ...annotation })
    .nullable(),
  outcome: z.looseObject({ answer: erasable.optional(), correct: z.boolean().nullish(), ...annotation }).nullable(),
  tokensSpent: z.object({ input: z.number(), output: z.number(), thinking: z.number(), unknownTurns: count }),
  tokensPartial: z.boolean().describe("More was spent than is known: on a turn, or on an attempt that failed."),
  cost: z.object({ usd: z.number().nullable().describe("null where no turn's cost is known."), partial: z.boolean() }),
  halted: z
    .object({ reason: z.enum(haltReasons), detail: erasable, at: instant })
    .nullable()
    .describe("Why an open thread's run stopped, if no turn came since."),
  skipped: z.array(
    z.object({
      scope: z.enum(skipScopes),
      reason: z.enum(skipReasons),
      member: identifier.nullable(),
      detail: text.optional(),
    }),
  ),
  notes: z.array(identifier),
  erased: z.boolean(),
  events: count,
  head: sha256,
});

export type CommonRecord = z.infer<typeof commonRecordSchema>;
