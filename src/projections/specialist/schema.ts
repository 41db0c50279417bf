import { z } from "zod";
import { count, identifier, share, text } from "../../domain/fields.js";
import { coordinationSchema, stanceSchema, verdictSchema } from "../../domain/specialist/schemas.js";
import { erasable } from "../common-schema.js";

const response = z.object({
  specialist: identifier,
  round: count,
  verdict: verdictSchema,
  confidence: share.nullable(),
  escalate: z.boolean(),
  must_fix: z.array(z.object({ id: text, issue: erasable, why: erasable, evidence: erasable })),
  suggestions: z.array(z.object({ id: text, change: erasable, impact: erasable })),
});

export const specialistFieldsSchema = z.object({
  owner: erasable,
  coordination: coordinationSchema,
  draft: erasable,
  artifact: erasable,
  consulted: z.array(
    response.extend({
      cooperation: z.enum(["passed", "waived", "rejected"]).nullable(),
      addresses: z.array(z.object({ id: text, stance: stanceSchema, response: erasable })),
    }),
  ),
  adversary: response.nullable(),
  applied: z.array(text),
  deferred: z.array(z.object({ id: text, reason: text })).nullable(),
  conflicts: z.array(z.object({ id: text, resolution: text })).nullable(),
  openMustFix: z.array(text),
});

export type SpecialistFields = z.infer<typeof specialistFieldsSchema>;
