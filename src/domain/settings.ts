import { z } from "zod";
import { barSchema } from "./facts.js";
import { policySchema } from "./policy.js";
import { routingSchema } from "./specialist/schemas.js";

/** What an operator may configure. Whatever of it decides a thread is copied into that thread's first event. */
export const settingsSchema = z.strictObject({
  policy: policySchema.optional(),
  routing: routingSchema.optional(),
  actions: z
    .record(z.string(), barSchema)
    .optional()
    .describe(
      "The bar for an action, by its tool. What * sets holds for every action, unless its tool says otherwise.",
    ),
});

export type Settings = z.infer<typeof settingsSchema>;
