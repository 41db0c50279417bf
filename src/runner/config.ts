import { z } from "zod";
import { checked } from "../domain/check.js";
import { identifier, words } from "../domain/fields.js";
import { writtenSettingsSchema } from "../handlers/gate-file.js";
import { serviceSettings } from "./service-settings.js";

export const thinkingSchema = z.enum(["off", "minimal", "low", "medium", "high", "xhigh"]);

const timeoutSeconds = z.number().positive().max(86_400).optional().describe("For one turn, with all its retries.");
const family = identifier.optional().describe("Inferred from the model's name where it is left out.");
const variable = z
  .string()
  .regex(/^[A-Za-z_]\w{0,63}$/, "must be the name of an environment variable, not the key itself");
const contextTokens = z
  .int()
  .min(256)
  .optional()
  .describe("The most tokens that the model takes. Known for most hosted models and for Ollama's.");
const perMillion = z.number().min(0);

const apiModelSchema = z.strictObject({
  provider: z.enum(["anthropic", "openai", "google", "openai-compatible", "ollama"]),
  model: words,
  baseURL: z
    .string()
    .regex(/^https?:\/\/\S+$/, "must start with http:// or https://")
    .optional(),
  apiKeyEnv: variable.optional(),
  headers: z.record(z.string(), z.string()).optional(),
  family,
  price: z
    .strictObject({
      input: perMillion,
      output: perMillion,
      cacheRead: perMillion.optional(),
      cacheWrite: perMillion.optional(),
    })
    .optional()
    .describe("US dollars for a million tokens. Known for most hosted models."),
  contextTokens,
  thinking: thinkingSchema.optional(),
  temperature: z.number().min(0).optional(),
  maxOutputTokens: z.int().min(1).optional(),
  structuredOutput: z.boolean().optional().describe("false leaves the reply's schema to the prompt alone."),
  stream: z
    .boolean()
    .optional()
    .describe("By default, for a panel's answers and where the timeout is over 300 seconds."),
  providerOptions: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("Passed to the AI SDK's provider, or as Ollama's options."),
  timeoutSeconds,
});

const programSchema = z.strictObject({
  command: z.array(z.string(), "must be a list: the program, then each argument").min(1),
  model: words.optional().describe("The model behind the program, for the record."),
  env: z.array(variable).optional().describe("The providers' keys that it may see. By default it gets none."),
  usdPerCall: z
    .number()
    .min(0)
    .optional()
    .describe("What one call costs: 0 under a subscription. By default it is unknown."),
  contextTokens,
  family,
  timeoutSeconds,
});

export const configSchema = writtenSettingsSchema.extend({
  $schema: z.string().optional(),
  models: z.record(identifier, z.union([apiModelSchema, programSchema])).optional(),
  members: z.array(identifier).optional().describe("Who sits on a cross-model council that names no one."),
  chair: identifier.optional(),
  timeoutSeconds,
  concurrency: z.int().min(1).max(1024).optional().describe("The most calls under way at once."),
  profiles: z.array(words).optional().describe("Folders of profiles."),
  ...serviceSettings,
});

export type Config = z.infer<typeof configSchema>;
export type ApiDefinition = z.infer<typeof apiModelSchema>;
export type ProgramDefinition = z.infer<typeof programSchema>;
export type Definition = NonNullable<Config["models"]>[string];
export type Thinking = z.infer<typeof thinkingSchema>;

export function checkConfig(value: unknown): Config {
  // One at a time first, since a fault in a union is reported against whichever branch comes first.
  const outline = z.looseObject({ models: z.looseObject({}).optional() });
  const { models } = checked(outline, value, "config", "INVALID_CONFIG");
  for (const [name, model] of Object.entries(models ?? {})) {
    const schema = Object.hasOwn(model ?? {}, "command") ? programSchema : apiModelSchema;
    checked(schema, model, `config.models.${name}`, "INVALID_CONFIG");
  }
  return checked(configSchema, value, "config", "INVALID_CONFIG");
}
