import { z } from "zod";
import { briefFields, count, identifier, listOf, share, text, texts, words } from "../fields.js";
import { policySchema, thresholdsSchema } from "../policy.js";
import { modelBindingsSchema, namedRosterFacts } from "../roster.js";
import { MAX_ROUNDS } from "../vocabulary.js";

export const convergenceSchema = z.enum(["unanimous", "majority", "split", "no-consensus", "unknown"]);
export const sourceSchema = z.enum(["computed", "declared", "signed"]);

export const briefSchema = z.looseObject({
  protocol: z.literal("cross-model").nullish(),
  question: words,
  ...briefFields,
  decisionClass: text.nullish(),
  modelBindings: modelBindingsSchema,
  maxRounds: z.int().min(1).max(MAX_ROUNDS).nullish(),
  options: z.array(words).min(1).nullish(),
  tokenBudget: count.nullish(),
  tokensPerTurn: z.int().min(1).nullish(),
  policy: policySchema.nullish(),
  baseline: z.union([z.boolean(), z.unknown()]).optional().describe("true allows one member alone, for a study."),
});

export const proposalSchema = z.looseObject({
  rationale: text.nullish().describe("Why this is the answer."),
  assumptions: texts,
  risks: texts,
  answer: text.nullable().describe("Your answer, or null to abstain."),
  confidence: share.nullish().describe("The probability that your answer is right, from 0 to 1."),
});

const remarkSchema = z.looseObject({
  target: text.nullish().describe("The peer's label."),
  getsRight: z.union([text, z.unknown()]).optional(),
  strongestObjection: z.union([text, z.unknown()]).optional(),
  wouldChangeMyMind: z.union([text, z.unknown()]).optional(),
});

export const critiqueSchema = z.looseObject({
  critiques: listOf(z.union([remarkSchema, text])),
  rationale: text.nullish().describe("Why you now hold this answer."),
  revisedAnswer: text.nullable().describe("The answer that you now hold, changed or not, or null to abstain."),
  changedMind: z.boolean().nullish().describe("true if that answer differs in substance from your last one."),
  residualDissent: text.nullish().describe("What you still dispute, or null."),
  confidence: proposalSchema.shape.confidence,
});

export const minoritySchema = z.looseObject({
  summary: text.nullish().describe("The dissent, put as its authors would put it."),
  raisedBy: texts.describe("The labels of the members outside the majority."),
  strongestPoint: text.nullish(),
});

export const synthesisSchema = z.looseObject({
  majorityRationale: text.nullish(),
  convergence: convergenceSchema.nullish(),
  decision: text.nullish(),
  minorityReport: minoritySchema.nullish(),
  confidence: share.nullish().describe("The probability that the decision is right, from 0 to 1."),
  final: z.boolean().nullish().describe("false asks for another round of critique."),
});

export const briefFacts = z.strictObject({
  roster: namedRosterFacts,
  maxRounds: count,
  options: count.describe("How many options there are; 0 where answers are free text."),
  policy: thresholdsSchema,
  baseline: z.literal(true).optional().describe("One member sits alone, for a study."),
  routine: z.literal(true).optional(),
  budget: z.strictObject({ tokens: count, perTurn: z.number(), signOff: z.literal(true).optional() }).optional(),
});

export const proposalFacts = z.strictObject({
  position: count.nullable().describe("The option's index; in free text, equal for equal answers. null abstains."),
  confidence: share.nullable().describe("The member's standing confidence after this turn."),
});

export const critiqueFacts = proposalFacts.extend({ changed: z.boolean(), dissents: z.boolean() });

export const synthesisFacts = z.strictObject({
  convergence: convergenceSchema,
  source: sourceSchema,
  position: count.nullable().describe("The majority's position, where it was counted."),
  dissenters: z.array(identifier),
  confidence: share.nullable(),
  membersConfidence: share.nullable(),
  chairConfidence: share.optional(),
  verbatim: z.literal(true).optional().describe("The decision is the very free-text answer that all gave."),
  final: z.boolean(),
});

export type Convergence = z.infer<typeof convergenceSchema>;
export type Brief = z.infer<typeof briefSchema>;
export type Proposal = z.infer<typeof proposalSchema>;
export type Critique = z.infer<typeof critiqueSchema>;
export type Synthesis = z.infer<typeof synthesisSchema>;

export interface CrossModel {
  readonly brief: z.infer<typeof briefFacts>;
  readonly proposal: z.infer<typeof proposalFacts>;
  readonly critique: z.infer<typeof critiqueFacts>;
  readonly synthesis: z.infer<typeof synthesisFacts>;
}
