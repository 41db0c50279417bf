import { z } from "zod";
import { identifier } from "../domain/fields.js";

const webhookTypes = ["thread.awaiting", "thread.closed", "thread.ruled", "thread.expired", "thread.redeemed"] as const;

// The message never quotes the address: Slack's is itself a secret.
const address = z
  .string()
  .regex(/^https?:\/\/\S+$/, { error: "must start with http:// or https://", abort: true })
  .refine((text) => URL.canParse(text), "is not a valid address");

const webhookSchema = z
  .strictObject({
    url: address.regex(/^[^/]*\/\/[^/@]*(\/|$)/, "must not hold a password. The signature proves the sender"),
    secretEnv: z
      .string()
      .regex(/^[A-Z_][A-Z\d_]{0,63}$/, "must be the name of an environment variable in capitals, not the secret itself")
      .optional()
      .describe("The variable that holds the signing secret. Only the slack format can do without."),
    on: z.array(z.enum(webhookTypes)).min(1).optional().describe("By default, all."),
    format: z.enum(["json", "slack"]).optional(),
  })
  .refine(({ secretEnv, format }) => secretEnv !== undefined || format === "slack", {
    error: "needs secretEnv, the name of the variable that holds its signing secret",
  });

/** The part of the configuration that only long-running servers read. */
export const serviceSettings = {
  webhooks: z
    .array(webhookSchema)
    .refine((all) => new Set(all.map(({ url }) => url)).size === all.length, "names one url twice. Join the two")
    .optional(),
  viewerUrl: address.optional().describe("Where people reach the viewer, for the links in webhooks."),
  dailyUsd: z
    .record(z.union([identifier, z.literal("*")]), z.number().min(0))
    .optional()
    .describe("What each planner's councils of one day (UTC) may cost, by the token's name. * stands for any other."),
};

export type Webhook = z.infer<typeof webhookSchema>;
export type WebhookType = (typeof webhookTypes)[number];
