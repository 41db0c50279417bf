import { z } from "zod";
import { count, identifier, instant, sha256, tags, threadId } from "./fields.js";
import {
  clearances,
  type Data,
  type EventKind,
  eraseReasons,
  gateActions,
  interfaces,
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
});

export const gateSchema = z.strictObject({ action: z.enum(gateActions), reasons: z.array(identifier) });

export const originSchema = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("import"), format: identifier, source: identifier, at: instant.nullable() }),
  z.strictObject({ kind: z.literal("fork"), parent: threadId, seq: count, hash: sha256 }),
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
  opens: stepSchema.optional().describe("The turns that are owed from here on."),
  delivery: deliverySchema.optional(),
  origin: originSchema.optional(),
  supplied: z.literal(true).optional(),
});

export const briefFacts = z.strictObject({
  protocol: identifier,
  rules: count,
  seed: count,
  tags: tags.optional(),
  riskTier: z.enum(riskTiers).optional(),
});

export const turnFacts = z.strictObject({ round: count, stage: identifier.optional() });

export const synthesisFacts = turnFacts.extend({ gate: gateSchema.optional(), hasDecision: z.boolean().optional() });

export const skipFacts = z.strictObject({
  scope: z.enum(skipScopes),
  reason: z.enum(skipReasons),
  member: identifier.optional(),
  cutOff: z.array(identifier).optional().describe("Members whose owed turn this skip took away."),
  maxRounds: count.optional(),
});

export const rulingFacts = z.strictObject({ verdict: z.enum(verdicts) });
export const outcomeFacts = z.strictObject({ position: count.optional(), correct: z.boolean().optional() });
export const erasureFacts = z.strictObject({ reason: z.enum(eraseReasons) });

export type Tokens = z.infer<typeof tokensSchema>;
export type Gate = z.infer<typeof gateSchema>;
export type Origin = z.infer<typeof originSchema>;
export type Delivery = z.infer<typeof deliverySchema>;
export type Step = z.infer<typeof stepSchema>;
export type CommonFacts = z.infer<typeof commonFacts>;
export type BriefFacts = z.infer<typeof briefFacts>;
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
