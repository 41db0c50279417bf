import { z } from "zod";
import { policySchema } from "./cross-model/schemas.js";
import { routingSchema } from "./specialist/schemas.js";

/** What an operator may configure. Whatever of it decides a thread is copied into that thread's first event. */
export const settingsSchema = z.strictObject({ policy: policySchema.optional(), routing: routingSchema.optional() });

export type Settings = z.infer<typeof settingsSchema>;
