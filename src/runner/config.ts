import { readFile } from "node:fs/promises";
import type { z } from "zod";
import { checked } from "../domain/check.js";
import { messageOf, refuse } from "../domain/errors.js";
import { settingsSchema } from "../domain/settings.js";

export const configSchema = settingsSchema.loose();

export type Config = z.infer<typeof configSchema>;

const DEFAULT_FILE = "council.config.json";

/** Reads the named file, or else `council.config.json` if the working directory has one. */
export async function loadConfig(file: string | undefined): Promise<Config> {
  try {
    const text = new TextDecoder().decode(await readFile(file ?? DEFAULT_FILE));
    return checked(configSchema, JSON.parse(text), "");
  } catch (error) {
    if (file === undefined && (error as NodeJS.ErrnoException).code === "ENOENT") return {};
    return refuse("INVALID_CONFIG", `Cannot use ${file ?? DEFAULT_FILE}: ${messageOf(error)}`);
  }
}
