import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LedgerError, messageOf, refuse } from "../domain/errors.js";
import type { CommonRecord } from "../projections/common-schema.js";
import { filesOf } from "../projections/present.js";
import { visibleLines } from "../projections/visible.js";

/** Another store may use the same id, and some file systems ignore case. So the folder's own record must match. */
async function holdsThread(folder: string, { threadId, convenedAt }: CommonRecord): Promise<boolean> {
  const earlier = await readFile(join(folder, "consultation-record.json"), "utf8")
    .then(JSON.parse)
    .catch(() => undefined);
  return earlier?.threadId === threadId && earlier.convenedAt === convenedAt;
}

/** Writes a thread's files into a folder of its own, and resolves to their paths. */
export async function writeRecord(record: CommonRecord, parent: string): Promise<string[]> {
  const folder = join(parent, record.threadId);
  const files = filesOf(record);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const inTheWay = (await readdir(folder)).some((name) => Object.hasOwn(files, name));
    const advice = "Move them, or choose another --out.";
    if (inTheWay && !(await holdsThread(folder, record)))
      refuse("INVALID_INPUT", `${folder} holds files that are not this thread's. ${advice}`, "out");
    for (const [name, text] of Object.entries(files)) {
      // Made anew, since writing to a file that exists would keep its mode, or follow it if it is a link.
      await rm(join(folder, name), { force: true });
      await writeFile(join(folder, name), name.endsWith(".json") ? visibleLines(text).join("\n") : text, {
        mode: 0o600,
        flag: "wx",
      });
    }
  } catch (error) {
    if (error instanceof LedgerError) throw error;
    refuse("INVALID_INPUT", `Cannot write to ${folder} (${messageOf(error)}). Choose another --out.`, "out");
  }
  return Object.keys(files).map((name) => join(folder, name));
}
