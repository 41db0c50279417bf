import { readdir, readFile, stat } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import { z } from "zod";
import { checked } from "../domain/check.js";
import { messageOf, refuse } from "../domain/errors.js";
import { identifier } from "../domain/fields.js";
import { type Thinking, thinkingSchema } from "./config.js";

export interface Profile {
  readonly system: string;
  readonly model?: string | undefined;
  readonly thinking?: Thinking | undefined;
  readonly defaultContext?: "fresh" | "fork" | undefined;
}

/** A file that cannot be used stops only a council that seats it, since the folder may be shared with other tools. */
export type Profiles = ReadonlyMap<string, Profile | { readonly fault: string }>;

/** Every turn stores its system prompt. */
const MAX_PROFILE_BYTES = 64 * 1024;

const frontMatterSchema = z.object({
  name: identifier.nullish(),
  model: identifier.nullish(),
  thinking: z.union([thinkingSchema, z.literal(false)]).nullish(),
  defaultContext: z.enum(["fresh", "fork"]).nullish(),
});

const ownKeys = new Map(Object.keys(frontMatterSchema.shape).map((key) => [key.toLowerCase(), key]));

/** Other keys are dropped unread: agents' files often have a description that is not valid YAML. */
const ownEntries = (frontMatter: string): string =>
  frontMatter
    .split(/^(?=\S)/m)
    .flatMap((entry) => {
      const [label = "", key = ""] = /^["']?(\w+)["']?\s*:/.exec(entry) ?? [];
      const own = ownKeys.get(key.toLowerCase());
      return own ? `${own}: ${entry.slice(label.length)}` : [];
    })
    .join("");

const isFence = (line = ""): boolean => line.trimEnd() === "---";

async function readProfile(path: string): Promise<Profile & { name: string | undefined }> {
  if ((await stat(path)).size > MAX_PROFILE_BYTES) throw new Error(`It is over ${MAX_PROFILE_BYTES / 1024} KiB.`);
  const text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
  const [opening, ...lines] = text.trimStart().split(/\r\n?|\n/);
  const end = lines.findIndex(isFence);
  if (!isFence(opening) || end < 0) throw new Error("It must start with front matter between two --- lines.");
  const fields = (await import("yaml")).parse(ownEntries(lines.slice(0, end).join("\n")), { logLevel: "error" }) ?? {};
  const { name, model, thinking, defaultContext } = checked(frontMatterSchema, fields, "");
  return {
    name: name ?? undefined,
    system: lines
      .slice(end + 1)
      .join("\n")
      .trim(),
    model: model === "inherit" ? undefined : (model ?? undefined),
    thinking: thinking === false ? "off" : (thinking ?? undefined),
    defaultContext: defaultContext ?? undefined,
  };
}

async function readFolder(folder: string): Promise<Profiles> {
  const files = await readdir(folder).catch((error: NodeJS.ErrnoException) =>
    error.code === "ENOENT"
      ? []
      : refuse("INVALID_CONFIG", `Cannot read the profiles in ${folder} (${messageOf(error)}). Check config.profiles.`),
  );
  const profiles = new Map<string, Profile | { fault: string }>();
  for (const file of files.filter((name) => /\.md$/i.test(name)).sort()) {
    const path = join(folder, file);
    const stem = basename(file, extname(file));
    try {
      const { name = stem, ...profile } = await readProfile(path);
      profiles.set(name, profiles.has(name) ? { fault: `Two profiles in ${folder} are named ${name}.` } : profile);
    } catch (error) {
      profiles.set(stem, { fault: `Cannot use the profile ${path}: ${messageOf(error).split("\n")[0]}` });
    }
  }
  return profiles;
}

/** Where two folders have a profile of one name, the earlier folder's counts. */
export async function loadProfiles(folders: readonly string[]): Promise<Profiles> {
  const each = await Promise.all(folders.map(readFolder));
  return new Map(each.toReversed().flatMap((profiles) => [...profiles]));
}
