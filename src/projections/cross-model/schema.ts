import { z } from "zod";
import { convergenceSchema, sourceSchema } from "../../domain/cross-model/schemas.js";
import { count, identifier, share, text } from "../../domain/fields.js";
import { erasable } from "../common-schema.js";

const held = z.object({
  member: identifier,
  round: count,
  position: count.nullable().describe("Equal for equal answers, and kept after erasure. null abstains."),
  answer: erasable,
  confidence: share.nullable(),
});

export const crossModelFieldsSchema = z.object({
  options: z.array(text).nullable(),
  convergence: convergenceSchema.nullable(),
  convergenceSource: sourceSchema.nullable(),
  majorityRationale: erasable,
  learnedGate: z
    .object({
      id: identifier,
      maxError: share.describe("The promise: the most that may be wrong of what it lets through."),
      calibrated: z
        .boolean()
        .describe("It was learned on these models, this kind of answer and this value of its tag."),
      estimate: share.nullable().describe("The chance that the decision is right."),
      passed: z.boolean().nullable(),
    })
    .nullable(),
  positions: z.array(
    held.extend({
      residualDissent: erasable,
      carried: z.boolean().describe("It stands from an earlier round."),
    }),
  ),
  labels: z.record(text, identifier).describe("Whom the anonymous labels in this record's texts stand for."),
  history: z.array(held).describe("Who held what in each round."),
  minorityReport: z
    .object({
      summary: erasable,
      raisedBy: z.array(identifier),
      strongestPoint: erasable,
      verbatim: z.array(
        z.object({ member: identifier, answer: erasable, rationale: erasable, residualDissent: erasable }),
      ),
    })
    .nullable(),
  abandoned: z.array(z.object({ member: identifier, answer: erasable, rationale: erasable })),
});

export type CrossModelFields = z.infer<typeof crossModelFieldsSchema>;
