import { z } from "zod";
import { briefFields, count, identifier, listOf, noBudget, share, text, texts, words } from "../fields.js";
import { floorSchema } from "../policy.js";

export const verdictSchema = z.enum(["pass", "needs-work", "fail"]);
export const coordinationSchema = z.enum(["centralized", "independent"]);
export const stanceSchema = z.enum(["agree", "disagree", "refine"]);

const routeSchema = z.strictObject({
  owner: identifier.optional(),
  specialists: z.array(identifier).min(1).describe("The last is the disconfirming lens."),
});

export const routingSchema = z.record(z.string(), routeSchema);

export const briefSchema = z.looseObject({
  protocol: z.literal("specialist"),
  task: words,
  draft: words,
  ...briefFields,
  taskType: text.nullish(),
  specialists: listOf(
    z.union([
      identifier,
      z.looseObject({ id: identifier, lens: text.nullish(), disconfirming: z.boolean().nullish() }),
    ]),
  ),
  owner: text.nullish(),
  coordination: coordinationSchema.nullish(),
  highStakes: z.boolean().nullish(),
  strategic: z.boolean().nullish(),
  tokenBudget: noBudget,
});

const addresses = listOf(z.looseObject({ id: text, response: text, stance: stanceSchema }));

export const proposalSchema = z.looseObject({
  must_fix: listOf(z.looseObject({ issue: words, why: text, evidence: text })).describe(
    "Faults that must block shipping.",
  ),
  suggestions: listOf(z.looseObject({ change: words, impact: text })).describe("Improvements that need not."),
  verdict: verdictSchema,
  confidence: share.nullish().describe("How sure you are of the verdict, from 0 to 1."),
  escalate: z.boolean().nullish().describe("true if a person must decide."),
  addresses,
});

export const critiqueSchema = z.looseObject({ addresses });

export const synthesisSchema = z.looseObject({
  artifact: words.describe("The whole revised text."),
  applied: texts.describe("The ids of the items that the artifact now meets."),
  deferred: listOf(z.looseObject({ id: text, reason: words })),
  conflicts: listOf(z.looseObject({ id: text, resolution: words })),
  materiallyChanged: z.boolean(),
});

/** Made by the engine from a specialist's id, so it is no free text. */
const itemId = z.string().regex(/\/\d+\/(fix|suggestion)-\d+$/);

export const briefFacts = z.strictObject({
  roster: z.array(
    z.strictObject({ id: identifier, disconfirming: z.boolean(), adversary: z.literal(true).optional() }),
  ),
  route: routeSchema.optional(),
  lensAssigned: z.literal(true).optional(),
  coordination: coordinationSchema,
  strategic: z.boolean(),
  policy: floorSchema,
});

export const critiqueFacts = z.strictObject({
  addresses: z.array(z.strictObject({ id: itemId, stance: stanceSchema })),
});

export const proposalFacts = critiqueFacts.extend({
  verdict: verdictSchema,
  confidence: share.nullable(),
  fixes: count,
  suggestions: count,
  escalate: z.boolean(),
});

export const synthesisFacts = z.strictObject({
  foldBack: z
    .strictObject({
      applied: z.array(itemId),
      changed: z.boolean(),
      material: z.boolean(),
      reverted: z.literal(true).optional().describe("The artifact is the first draft again."),
    })
    .optional(),
});

export type Route = z.infer<typeof routeSchema>;
export type Brief = z.infer<typeof briefSchema>;
export type Response = z.infer<typeof proposalSchema>;
export type FoldBack = z.infer<typeof synthesisSchema>;

export interface Specialist {
  readonly brief: z.infer<typeof briefFacts>;
  readonly proposal: z.infer<typeof proposalFacts>;
  readonly critique: z.infer<typeof critiqueFacts>;
  readonly synthesis: z.infer<typeof synthesisFacts>;
}
