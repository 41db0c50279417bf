import { z } from "zod";
import { briefFields, count, identifier, listOf, noBudget, text, texts, words } from "../fields.js";
import { floorSchema } from "../policy.js";

const levelSchema = z.enum(["high", "medium", "low"]);
const confidenceSchema = z.looseObject({ level: levelSchema, reason: text });
export const claimKindSchema = z.enum(["disputed", "conflicting-evidence", "missing-proof", "owner-decision", "risk"]);
export const dispositionSchema = z.enum(["accept", "reject", "refine", "owner-decision"]);
export const contextSchema = z.enum(["fresh", "fork", "runtime-default-unknown"]);

export const briefSchema = z.looseObject({
  protocol: z.literal("advisor"),
  question: words,
  ...briefFields,
  scope: text.nullish(),
  nonGoals: texts,
  evidenceTargets: texts,
  advisors: listOf(
    z.union([
      identifier,
      z.looseObject({ id: identifier, context: z.enum(["fresh", "fork"]).nullish(), resumable: z.boolean().nullish() }),
    ]),
  ),
  available: listOf(identifier),
  maxPasses: z.literal([2, 3]).nullish(),
  tokenBudget: noBudget,
});

/** What an advisor writes. The turn's other fields say how it was run. */
export const reportSchema = z.looseObject({
  evidence: listOf(z.looseObject({ claim: text, sources: texts })),
  assumptions: listOf(z.looseObject({ assumption: text, status: z.enum(["verified", "unverified"]) })),
  risks: texts,
  recommendation: words,
  confidence: confidenceSchema.nullish(),
  challengeClaims: z.array(text).max(3).nullish().describe("Up to three claims that most deserve a challenge."),
  ownerDecisions: texts.describe("Choices that evidence cannot settle, and so are the owner's."),
  changeMyMind: texts.describe("What would change your recommendation."),
});

export const rejoinderSchema = z.looseObject({
  responses: listOf(z.looseObject({ claimId: text, reason: text, sources: texts, disposition: dispositionSchema })),
  recommendationChanged: z.looseObject({ changed: z.boolean(), reason: text }).nullish(),
  outOfScopeFindings: texts,
});

export const proposalSchema = reportSchema.extend({ runId: identifier.nullish() });
export const critiqueSchema = rejoinderSchema.extend({
  runId: identifier.nullish(),
  freshContext: z.boolean().nullish(),
});

export const claimSchema = z.looseObject({
  id: words.describe("A short id such as c1. Keep it when you state the claim again."),
  text: words,
  kind: claimKindSchema,
  material: z.boolean().describe("Whether it could change the recommendation."),
  settleable: z.boolean().describe("Whether evidence can settle it."),
  why: text.nullish().describe("Why it matters."),
  relayTo: texts.describe("The advisors who must answer it."),
});

export const matrixSchema = z.looseObject({
  stage: z.literal("matrix"),
  agreements: texts,
  claims: listOf(claimSchema),
});

export const feedbackSchema = z.looseObject({
  claimId: text.nullish(),
  text: text.nullish(),
  verdict: z.enum(["accepted", "rejected"]),
  reason: text,
});

export const memoSchema = z.looseObject({
  stage: z.literal("memo"),
  rationale: text,
  recommendation: words,
  confidence: confidenceSchema,
  feedback: listOf(feedbackSchema),
  ownerDecisions: texts,
  whatWouldChange: texts,
});

export const synthesisSchema = z.discriminatedUnion("stage", [matrixSchema, memoSchema]);

export const briefFacts = z.strictObject({
  roster: z.array(z.strictObject({ id: identifier, context: contextSchema, resumable: z.boolean() })),
  fallbacks: z.array(identifier),
  maxPasses: count,
  policy: floorSchema,
});

export const proposalFacts = z.strictObject({
  level: levelSchema.optional(),
  long: z.boolean(),
  runId: identifier.optional(),
});

// A claim appears by its index among the thread's distinct claim ids, in the order in which they were first stated.
export const critiqueFacts = z.strictObject({
  responses: z.array(z.strictObject({ claim: count, disposition: dispositionSchema })),
  changed: z.boolean().optional(),
  freshContext: z.boolean(),
  runId: identifier.optional(),
});

const claimFacts = z.strictObject({
  claim: count,
  kind: claimKindSchema,
  material: z.boolean(),
  settleable: z.boolean(),
  relayTo: z.array(identifier),
});

export const synthesisFacts = z.strictObject({
  matrix: z.strictObject({ agreements: count, claims: z.array(claimFacts) }).optional(),
  memo: z
    .strictObject({
      level: levelSchema,
      ownerDecisions: count,
      unresolved: z.array(count),
      converged: z.boolean(),
      degraded: z.boolean(),
    })
    .optional(),
});

export type Brief = z.infer<typeof briefSchema>;
export type Report = z.infer<typeof reportSchema>;
export type Rejoinder = z.infer<typeof rejoinderSchema>;
export type Claim = z.infer<typeof claimSchema>;
export type ClaimFacts = z.infer<typeof claimFacts>;
export type Matrix = z.infer<typeof matrixSchema>;
export type Memo = z.infer<typeof memoSchema>;

export interface Advisor {
  readonly brief: z.infer<typeof briefFacts>;
  readonly proposal: z.infer<typeof proposalFacts>;
  readonly critique: z.infer<typeof critiqueFacts>;
  readonly synthesis: z.infer<typeof synthesisFacts>;
}
