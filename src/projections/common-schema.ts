import { z } from "zod";
import { gateSchema, originSchema } from "../domain/facts.js";
import { count, identifier, instant, sha256, share, tags, text, threadId } from "../domain/fields.js";
import { clearances, riskTiers, skipReasons, skipScopes, statuses, verdicts } from "../domain/vocabulary.js";

/** Text that is `null` where it was never given, and after erasure. */
export const erasable = text.nullable();

const annotation = { by: identifier, at: instant };

export const commonRecordSchema = z.object({
  threadId,
  protocol: identifier.nullable(),
  question: erasable,
  context: erasable,
  tags,
  riskTier: z.enum(riskTiers).nullable(),
  action: erasable,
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
  awaitingRuling: z.boolean(),
  clearance: z.enum(clearances).describe("The one field that a planner acts on."),
  clearedDecision: erasable,
  ruling: z
    .looseObject({ verdict: z.enum(verdicts), reason: erasable, decision: erasable.optional(), ...annotation })
    .nullable(),
  outcome: z.looseObject({ answer: erasable.optional(), correct: z.boolean().nullish(), ...annotation }).nullable(),
  tokensSpent: z.object({ input: z.number(), output: z.number(), thinking: z.number(), unknownTurns: count }),
  tokensPartial: z.boolean().describe("More was spent than is known: on a turn, or on an attempt that failed."),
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
