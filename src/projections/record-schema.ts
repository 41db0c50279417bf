import { z } from "zod";
import { advisorFieldsSchema } from "./advisor/schema.js";
import { commonRecordSchema } from "./common-schema.js";
import { crossModelFieldsSchema } from "./cross-model/schema.js";
import { specialistFieldsSchema } from "./specialist/schema.js";

export const recordSchema = z.discriminatedUnion("protocol", [
  commonRecordSchema.extend({ protocol: z.literal("cross-model"), ...crossModelFieldsSchema.shape }),
  commonRecordSchema.extend({ protocol: z.literal("advisor"), ...advisorFieldsSchema.shape }),
  commonRecordSchema.extend({ protocol: z.literal("specialist"), ...specialistFieldsSchema.shape }),
  commonRecordSchema.extend({ protocol: z.null() }),
]);

export type ConsultationRecord = z.infer<typeof recordSchema>;
