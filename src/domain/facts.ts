import { z } from "zod";
import { count, identifier, instant, sha256, share, tags, threadId } from "./fields.js";
import {
  clearances,
  type Data,
  type EventKind,
  eraseReasons,
  gateActions,
  haltReasons,
  interfaces,
  protocolNames,
  riskTiers,
  roles,
  skipReasons,
  skipScopes,
  statuses,
  verdicts,
} from "./vocabulary.js";

// Facts are hashed and outlive erasure, so they hold numbers, enums and identifiers, and never free text.

export const tokensSchema = z.strictObject({
  input: count.optional(),
  output: count.optional(),
  thinking: count.optional(),
  model: identifier.optional(),
  usd: z.number().min(0).optional().describe("What the turn cost. Absent is unknown."),
  partial: z.literal(true).optional().describe("More was spent than is known."),
});

export const gateSchema = z.strictObject({ action: z.enum(gateActions), reasons: z.array(identifier) });

export const originSchema = z.discriminatedUnion("kind", [
  z.strictObject({
    kind: z.literal("import"),
    format: identifier,
    source: identifier,
    at: instant.nullable(),
    signsOff: z.literal(true).optional().describe("Another ledger held it live, so it comes with its sign-off."),
  }),
  z.strictObject({
    kind: z.literal("fork"),
    parent: threadId,
    seq: count,
    hash: sha256,
    resumes: z.boolean().optional().describe("It takes up a live thread, and is no experiment."),
  }),
]);

const deliverySchema = z.strictObject({ source: identifier, offset: count });

const stepSchema = z.strictObject({
  type: z.enum(["propose", "critique", "synthesize"]),
  round: count,
  stage: identifier.optional(),
  actors: z.array(identifier),
});

export const commonFacts = z.strictObject({
  status: z.enum(statuses),
  clearance: z.enum(clearances),
  via: z.enum(interfaces),
  role: z.enum(roles),
  by: identifier.optional().describe("The name of the token that sent the command."),
  runner: z.literal(true).optional().describe("The engine's own runner sent it."),
  traceparent: z
    .string()
    .regex(/^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$/)
    .optional(),
  opens: stepSchema.optional().describe("The turns that are owed from here on."),
  delivery: deliverySchema.optional(),
  origin: originSchema.optional(),
  supplied: z.literal(true).optional(),
});

/** What the operator asks of a council that is to clear an action. */
export const barSchema = z.strictObject({
  minTier: z.enum(riskTiers).optional().describe("A lower tier, or none, is raised to this."),
  members: z.array(identifier).min(1).optional().describe("The roster that must sit."),
  relayed: z.boolean().optional().describe("true trusts members' turns that a planner sends."),
});

export const briefFacts = z.strictObject({
  protocol: z.enum(protocolNames),
  rules: count,
  prompts: count.optional().describe("Absent means 1."),
  seed: count,
  tags: tags.optional(),
  riskTier: z.enum(riskTiers).optional(),
  action: z.strictObject({ validForSeconds: count, bar: barSchema.optional() }).optional(),
  proceedOn: z.array(count).optional().describe("The options, by index, that clear."),
  signOff: z.literal(false).optional().describe("The brief waived it."),
  ruleWithinSeconds: count.optional(),
  run: z.literal(true).optional().describe("Only the runner may take the members' turns."),
});

export const turnFacts = z.strictObject({ round: count, stage: identifier.optional() });

export const signOffFacts = turnFacts.extend({
  endorse: z.boolean(),
  confidence: share.nullable(),
  proceed: z.boolean().optional(),
});

export const synthesisFacts = turnFacts.extend({
  gate: gateSchema.optional(),
  hasDecision: z.boolean().optional(),
  votedDown: z.literal(true).optional().describe("The members decided against going ahead."),
  askedAgain: threadId.optional().describe("Another thread that asked for the same action."),
});

export const skipFacts = z.strictObject({
  scope: z.enum(skipScopes),
  reason: z.enum(skipReasons),
  member: identifier.optional(),
  cutOff: z.array(identifier).optional().describe("Members whose owed turn this skip took away."),
  maxRounds: count.optional(),
});

export const rulingFacts = z.strictObject({
  verdict: z.enum(verdicts),
  position: count.optional().describe("The option that an override chose."),
});
export const outcomeFacts = z.strictObject({
  position: count.optional(),
  correct: z.boolean().optional(),
  alike: z.array(count).optional().describe("In free text, the positions that say the answer."),
  decided: z.literal(true).optional().describe("In free text, the decision says the answer."),
  members: z.record(identifier, z.boolean()).optional(),
});
export const haltFacts = z.strictObject({ reason: z.enum(haltReasons) });
export const erasureFacts = z.strictObject({ reason: z.enum(eraseReasons) });

export type Tokens = z.infer<typeof tokensSchema>;
export type Gate = z.infer<typeof gateSchema>;
export type Origin = z.infer<typeof originSchema>;
export type Delivery = z.infer<typeof deliverySchema>;
export type Step = z.infer<typeof stepSchema>;
export type CommonFacts = z.infer<typeof commonFacts>;
export type BriefFacts = z.infer<typeof briefFacts>;
export type Bar = z.infer<typeof barSchema>;
export type SignOffFacts = z.infer<typeof signOffFacts>;
export type HaltFacts = z.infer<typeof haltFacts>;
export type TurnFacts = z.infer<typeof turnFacts>;
export type SynthesisFacts = z.infer<typeof synthesisFacts>;
export type SkipFacts = z.infer<typeof skipFacts>;
export type RulingFacts = z.infer<typeof rulingFacts>;
export type OutcomeFacts = z.infer<typeof outcomeFacts>;

export type Facts = CommonFacts & Readonly<Record<string, unknown>>;

/** What the domain knows of an event. `data` is absent once it is erased, or where it was not loaded. */
export interface Entry {
  readonly kind: EventKind;
  readonly actor: string;
  readonly tokens?: Tokens | undefined;
  readonly facts: Facts;
  readonly data?: Data | undefined;
}

export interface LedgerEvent extends Entry {
  readonly v: 1;
  readonly threadId: string;
  readonly seq: number;
  readonly id: string;
  readonly t: string;
  readonly commandId: string | null;
  readonly runId?: string | undefined;
  readonly causedBy?: string | undefined;
  readonly commitment: string;
  readonly prev: string | null;
  readonly salt?: string | undefined;
  readonly hash: string;
}
