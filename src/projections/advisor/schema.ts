import { z } from "zod";
import { claimKindSchema, contextSchema, dispositionSchema } from "../../domain/advisor/schemas.js";
import { count, identifier, text } from "../../domain/fields.js";
import { erasable } from "../common-schema.js";

const erasableTexts = z.array(text).nullable();

export const advisorFieldsSchema = z.object({
  scope: erasable,
  nonGoals: erasableTexts,
  evidenceTargets: erasableTexts,
  degraded: z.boolean(),
  fallbacks: z.array(identifier),
  converged: z.boolean(),
  stopReason: z.enum(["interrupted", "fallback-failed", "degraded", "converged", "pass-cap", "chair"]).nullable(),
  rationale: erasable,
  ownerDecisions: erasableTexts,
  feedback: z
    .array(
      z.looseObject({
        claimId: text.nullish(),
        text: text.nullish(),
        verdict: z.enum(["accepted", "rejected"]),
        reason: text,
      }),
    )
    .nullable(),
  whatWouldChange: erasableTexts,
  agreements: erasableTexts,
  claims: z
    .array(
      z.object({
        id: erasable,
        text: erasable,
        kind: claimKindSchema,
        material: z.boolean(),
        settleable: z.boolean(),
        why: erasable,
        unresolved: z.boolean(),
        responses: z.array(
          z.object({
            advisor: identifier,
            pass: count,
            disposition: dispositionSchema,
            reason: erasable,
            sources: erasableTexts,
          }),
        ),
      }),
    )
    .describe("The claim matrix: each claim as last stated, with the answers that it got."),
  passes: z.array(
    z.object({
      pass: count,
      completed: count,
      agreements: count,
      disputes: count,
      advisors: z.array(
        z.object({
          key: identifier,
          agent: identifier,
          requestedContext: contextSchema,
          runId: identifier.nullable(),
          freshContext: z.boolean(),
          report: z.looseObject({}).nullable(),
        }),
      ),
    }),
  ),
});

export type AdvisorFields = z.infer<typeof advisorFieldsSchema>;
