import { existsSync } from "node:fs";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { LedgerError, messageOf, refuse } from "../domain/errors.js";
import { MAX_COMMAND_BYTES } from "../domain/vocabulary.js";
import { textOf } from "../research/text-file.js";
import { holdsKey, isKeyPath } from "./key-files.js";
import { userFolder } from "./user-folders.js";

export interface AttachedFile {
  readonly name: string;
  readonly text: string;
}

interface FileOptions {
  /**
   * For a caller that is not the user, such as an agent. Paths are found from this folder and must lie in it, and a file
   * that a walk would pass over is refused even when it is named.
   */
  readonly within?: string | undefined;
  /** No file whose path starts with one of these is read, such as the store's own. */
  readonly exclude?: readonly string[] | undefined;
  /** Told of each file in a folder that was left out, other than the ignored ones. */
  readonly onSkip?: ((name: string, why: string) => void) | undefined;
}

const LIMIT = `${MAX_COMMAND_BYTES / 1024} KiB, the most for a whole brief`;
const MOST_ENTRIES = 20_000;
const NEVER_WALKED = [".git", ".council"];
/** What a ledger keeps beside its own file, with the journals and drafts of each. */
const BESIDE_LEDGER = /-(key|signed|views|tree|wal|shm|journal)(-wal|-shm|-journal|\.[\da-f-]{36})?$/;

/** A whole text file, with Unix line breaks. The path `-` is standard input. */
export async function readText(path: string): Promise<string> {
  let text = "";
  for await (const piece of textOf(path)) {
    if (piece.includes("\0")) refuse("INVALID_INPUT", `${path} is not UTF-8 text. Save it as UTF-8.`);
    text += piece;
    if (text.length > MAX_COMMAND_BYTES) refuse("TOO_LARGE", `${path} is over ${LIMIT}. Give an excerpt.`);
  }
  return text.replaceAll("\r\n", "\n");
}

/** Ignore files, outermost first, each with the folder that its patterns start from. */
type Rules = readonly (readonly [folder: string, patterns: Ignore])[];

const isInside = (folder: string, path: string): boolean =>
  relative(folder, path).split(sep)[0] !== ".." && !isAbsolute(relative(folder, path));

async function withRules(rules: Rules, folder: string, file = join(folder, ".gitignore")): Promise<Rules> {
  if (!(await stat(file).catch(() => undefined))?.isFile()) return rules;
  return [...rules, [folder, ignore().add(new TextDecoder().decode(await readFile(file)))]];
}

function isIgnored(rules: Rules, path: string, isFolder: boolean): boolean {
  if (NEVER_WALKED.includes(basename(path).toLowerCase())) return true;
  const verdicts = rules.map(([folder, patterns]) => patterns.test(relative(folder, path) + (isFolder ? "/" : "")));
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

/** The rules that hold for a path, from the top of its repository or else from `start`. Nothing if they ignore it. */
async function rulesAbove(path: string, isFolder: boolean, start: string): Promise<Rules | undefined> {
  let top = isInside(start, path) ? start : path;
  let rules: Rules = [];
  for (let folder = top; folder !== dirname(folder); folder = dirname(folder)) {
    if (!existsSync(join(folder, ".git"))) continue;
    top = folder;
    for (const file of [join(userFolder("config"), "../git/ignore"), join(top, ".git/info/exclude")])
      rules = await withRules(rules, top, file);
    break;
  }
  for (const name of relative(top, path).split(sep).filter(Boolean)) {
    rules = await withRules(rules, top);
    top = join(top, name);
    if (isIgnored(rules, top, isFolder || top !== path)) return undefined;
  }
  return rules;
}

/** Reads files, the text files in folders, and `-`, for a brief's `files`. Links inside a folder are not followed. */
export async function readFiles(paths: readonly string[], options: FileOptions = {}): Promise<AttachedFile[]> {
  const { within, onSkip } = options;
  const start = await realpath(within ?? ".");
  const excluded = await Promise.all((options.exclude ?? []).map((path) => realpath(path).catch(() => resolve(path))));
  const files = new Map<string, AttachedFile>();
  let [bytes, entries] = [0, 0];

  /** With `onKey`, a file that holds a key is not taken. Only the user, by naming it, can send one. */
  async function add(path: string, name: string, onKey?: (why: string) => void): Promise<void> {
    if (files.has(path)) return;
    const text = await readText(path);
    if (onKey && holdsKey(text)) return onKey("it holds a private key or a token");
    if (path === "-" && text.trim() === "")
      refuse("INVALID_INPUT", "Standard input is empty. Check the command that feeds it.");
    bytes += Buffer.byteLength(text + name);
    if (bytes > MAX_COMMAND_BYTES) refuse("TOO_LARGE", `With ${name}, the files come to over ${LIMIT}. Name fewer.`);
    files.set(path, { name, text });
  }

  function whyWithheld(path: string): string | undefined {
    if (excluded.some((prefix) => path.startsWith(prefix))) return "it belongs to the ledger";
    const ledger = path.replace(BESIDE_LEDGER, "");
    if (ledger !== path && /\.(db|sqlite3?)$/i.test(ledger)) return "it belongs to a ledger";
    return isKeyPath(isInside(start, path) ? relative(start, path) : path) ? "such a file holds keys" : undefined;
  }

  async function walk(folder: string, folderName: string, above: Rules): Promise<void> {
    const rules = await withRules(above, folder);
    for (const entry of (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const [path, name] = [join(folder, entry.name), join(folderName, entry.name)];
      if (++entries > MOST_ENTRIES) refuse("TOO_LARGE", `The folders hold over ${MOST_ENTRIES} entries. Name fewer.`);
      if (isIgnored(rules, path, entry.isDirectory())) continue;
      const why = entry.isFile() || entry.isDirectory() ? whyWithheld(path) : "it is a link or a device";
      if (why) onSkip?.(name, why);
      else if (entry.isDirectory()) await walk(path, name, rules);
      else {
        await add(path, name, (held) => onSkip?.(name, held)).catch((error: unknown) => {
          if (!(error instanceof LedgerError && error.message.includes("not UTF-8"))) throw error;
          onSkip?.(name, "it is not UTF-8 text");
        });
      }
    }
  }

  async function take(given: string): Promise<void> {
    const outside = (): never => refuse("FORBIDDEN", `${given} is outside the working folder, so it is not read.`);
    if (within && !isInside(start, resolve(start, given)) && !isInside(within, resolve(within, given))) outside();
    const found = await stat(resolve(start, given));
    // A pipe, such as a shell's <(git diff), has no real path.
    if (!within && !found.isDirectory())
      return add(given.startsWith("/dev/") ? given : await realpath(given), join(given));
    const path = await realpath(resolve(start, given));
    if (within && !isInside(start, path)) outside();
    const name = within ? relative(start, path) : given;
    const rules = await rulesAbove(path, found.isDirectory(), start);
    const why = rules
      ? found.isFile() || found.isDirectory()
        ? whyWithheld(path)
        : "it is a device"
      : "git ignores it";
    const withhold = (cause: string): never => refuse("FORBIDDEN", `${given} is not read, because ${cause}.`);
    if (within && why) withhold(why);
    if (!found.isDirectory()) return add(path, name, withhold);
    const before = files.size;
    await walk(path, name, rules ?? []);
    if (files.size === before && ![...files.keys()].some((file) => isInside(path, file)))
      refuse("INVALID_INPUT", `${given} holds no text file that is not ignored or left out.`);
  }

  for (const given of paths) {
    await (given === "-" && !within ? add("-", "stdin") : take(given)).catch((error: unknown) => {
      if (error instanceof LedgerError) throw error;
      refuse("INVALID_INPUT", `Cannot read ${given} (${messageOf(error)}). Check the path.`);
    });
  }
  return [...files.values()];
}
