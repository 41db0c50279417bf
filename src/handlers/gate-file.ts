import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { z } from "zod";
import { checked } from "../domain/check.js";
import { messageOf, refuse } from "../domain/errors.js";
import { words } from "../domain/fields.js";
import { type LearnedGate, learnedGateSchema, policySchema } from "../domain/policy.js";
import { type Settings, settingsSchema } from "../domain/settings.js";

/** The settings as an operator writes them, where a gate may be named by its file. */
export const writtenSettingsSchema = settingsSchema.extend({
  policy: policySchema
    .extend({ gate: z.union([words, learnedGateSchema]).nullish().describe("The file that council calibrate wrote.") })
    .optional(),
});

export type WrittenSettings = z.infer<typeof writtenSettingsSchema>;

export async function readGate(path: string): Promise<LearnedGate> {
  try {
    return checked(learnedGateSchema, JSON.parse(new TextDecoder().decode(await readFile(path))), "gate");
  } catch (error) {
    // JSON.parse quotes the file, which may be any file.
    const why = error instanceof SyntaxError ? "It is not JSON." : messageOf(error);
    return refuse("INVALID_CONFIG", `Cannot use ${path} as a gate, which council calibrate writes. ${why}`);
  }
}

/** A policy whose `gate`, if that is a path from `folder`, is replaced by the file's content. The rest is unchecked. */
export async function withGateRead<Policy>(policy: Policy, folder = "."): Promise<Policy> {
  const gate = (policy as { gate?: unknown } | null | undefined)?.gate;
  return typeof gate === "string" ? { ...policy, gate: await readGate(resolve(folder, gate)) } : policy;
}

export const settingsRead = async <Written extends WrittenSettings>(written: Written): Promise<Written & Settings> =>
  (written.policy ? { ...written, policy: await withGateRead(written.policy) } : written) as Written & Settings;
