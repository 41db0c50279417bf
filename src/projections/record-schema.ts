import { z } from "zod";
import type { ProtocolName } from "../domain/vocabulary.js";
import { advisorFieldsSchema } from "./advisor/schema.js";
import { commonRecordSchema } from "./common-schema.js";
import { crossModelFieldsSchema } from "./cross-model/schema.js";
import { panelFieldsSchema } from "./panel/schema.js";
import { specialistFieldsSchema } from "./specialist/schema.js";

const records = {
  "cross-model": commonRecordSchema.extend({ protocol: z.literal("cross-model"), ...crossModelFieldsSchema.shape }),
  advisor: commonRecordSchema.extend({ protocol: z.literal("advisor"), ...advisorFieldsSchema.shape }),
  specialist: commonRecordSchema.extend({ protocol: z.literal("specialist"), ...specialistFieldsSchema.shape }),
  panel: commonRecordSchema.extend({ protocol: z.literal("panel"), ...panelFieldsSchema.shape }),
} satisfies Record<ProtocolName, z.ZodObject>;

export const recordSchema = z.discriminatedUnion("protocol", [
  commonRecordSchema.extend({ protocol: z.null() }),
  ...Object.values(records),
]);

export type ConsultationRecord = z.infer<typeof recordSchema>;
