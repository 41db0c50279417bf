import { existsSync } from "node:fs";
import { mkdir, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { messageOf, refuse } from "../domain/errors.js";
import type { Settings } from "../domain/settings.js";
import { settingsRead, type WrittenSettings } from "../handlers/gate-file.js";
import { sha256 } from "./attempts.js";
import { type Config, checkConfig } from "./config.js";
import { userFolder } from "./user-folders.js";

const FOUND_FILE = "council.config.json";
const MOST_BYTES = 1024 * 1024;

export const userConfigFile = (): string => join(userFolder("config"), "config.json");

interface ConfigFile {
  readonly config: Config;
  readonly folder: string;
  /** It exists once the user has allowed this content in this folder. */
  readonly permit: string;
}

/** Folders, a gate, and a program given by its path, are found from the file that names them. */
function anchored(config: Config, folder: string): Config {
  for (const model of Object.values(config.models ?? {})) {
    if ("command" in model && model.command[0]?.includes("/")) model.command[0] = resolve(folder, model.command[0]);
  }
  if (typeof config.policy?.gate === "string") config.policy.gate = resolve(folder, config.policy.gate);
  return config.profiles ? { ...config, profiles: config.profiles.map((path) => resolve(folder, path)) } : config;
}

async function readConfigFile(path: string): Promise<ConfigFile> {
  try {
    const found = await stat(path);
    if (found.size > MOST_BYTES || (path === FOUND_FILE && !found.isFile()))
      throw new Error("It is not a file of under 1 MiB.");
    const [text, folder] = [new TextDecoder().decode(await readFile(path)), await realpath(dirname(path))];
    const permit = join(userFolder("data"), "allowed", sha256(`${folder}\n${text}`));
    return { config: anchored(checkConfig(JSON.parse(text)), dirname(path)), folder, permit };
  } catch (error) {
    // JSON.parse may quote the file, which may hold a password.
    const fault = messageOf(error).replace(/, (\.{3})?".*(?= is not valid JSON)/s, ": it");
    return refuse("INVALID_CONFIG", `Cannot use ${path}: ${fault}`);
  }
}

const ifPresent = (path: string): Promise<ConfigFile> | undefined =>
  existsSync(path) ? readConfigFile(path) : undefined;
export const userConfig = async (): Promise<Config> => (await ifPresent(userConfigFile()))?.config ?? {};

const risksOf = async ({ config, folder }: ConfigFile, own: Config): Promise<string[]> =>
  (await import("./config-risks.js")).risksOf(config, folder, own);

async function load(file: string | undefined, used: (found: Config) => Config): Promise<Config> {
  if (file !== undefined) return (await readConfigFile(file)).config;
  const [own, found] = [await userConfig(), await ifPresent(FOUND_FILE)];
  if (!found) return own;
  const config = used(found.config);
  const risks = existsSync(found.permit) ? [] : await risksOf({ ...found, config }, used(own));
  if (risks.length > 0) {
    const shown = risks.slice(0, 5).map((risk) => risk.slice(0, 200));
    refuse(
      "INVALID_CONFIG",
      `The ${FOUND_FILE} in this folder is not allowed, or has changed: ${shown.join("; ")}${risks.length > 5 ? "; and more" : ""}. Read it, and if you trust it, run: council allow`,
    );
  }
  return { ...own, ...config, ...(own.models && { models: { ...own.models, ...config.models } }) };
}

/**
 * The named file alone, or else the user's own with `council.config.json` from the working folder over it. That one may
 * be anyone's, so it is refused if it could start a program or send something away, until the user allows it.
 */
export const loadConfig = async (file: string | undefined): Promise<Config & Settings> =>
  settingsRead(await load(file, (config) => config));

/** For a verb that calls no model, and so needs no leave for the rest of the file. */
export const loadSettings = (file: string | undefined): Promise<WrittenSettings> =>
  load(file, (config) =>
    Object.fromEntries(Object.entries(config).filter(([key]) => ["policy", "routing", "actions"].includes(key))),
  );

/** Allows the working folder's file as it is now, or takes that back. Resolves to what needs the leave. */
export async function setAllowed(allowed: boolean): Promise<string[]> {
  const found = await readConfigFile(FOUND_FILE);
  await mkdir(dirname(found.permit), { recursive: true, mode: 0o700 });
  await (allowed ? writeFile(found.permit, `${found.folder}\n`) : rm(found.permit, { force: true }));
  return risksOf(found, await userConfig());
}

/** Sets `members` in the user's own file, and keeps the rest of it. */
export async function saveUserMembers(members: readonly string[]): Promise<void> {
  // The file may be a link into the user's dotfiles.
  const path = await realpath(userConfigFile()).catch(userConfigFile);
  const rest = existsSync(path) ? JSON.parse(new TextDecoder().decode(await readFile(path))) : {};
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(`${path}.new`, `${JSON.stringify(checkConfig({ ...rest, members }), null, 2)}\n`, { mode: 0o600 });
  await rename(`${path}.new`, path);
}
