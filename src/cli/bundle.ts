import { open, stat } from "node:fs/promises";
import { BUNDLE_FORMAT, makeBundle } from "../audit/bundles/bundle.js";
import { messageOf, refuse } from "../domain/errors.js";
import { counted } from "../projections/blocks.js";
import { replaceFile } from "../stores/replace-file.js";
import type { VerbOptions } from "./define.js";
import { asMissingThread, reading } from "./ledger.js";
import { print, printJson } from "./output.js";
import { readCheckpoint } from "./witness.js";

/** A slip of the hand must not put a bundle in the place of the ledger, its key or a checkpoint. */
async function mayReplace(file: string): Promise<boolean> {
  const found = await stat(file).catch(() => undefined);
  if (!found) return true;
  if (!found.isFile()) return false;
  const handle = await open(file);
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(64)).finally(() => handle.close());
  return bytesRead === 0 || buffer.includes(BUNDLE_FORMAT);
}

export async function bundle(
  threadId: string,
  options: VerbOptions & { out?: string; checkpoint?: string },
): Promise<void> {
  const { out } = options;
  // Before the store is opened: closing another descriptor of its file would drop its locks.
  if (out !== undefined && !(await mayReplace(out).catch(() => false)))
    refuse("INVALID_INPUT", `${out} exists and is not a bundle. Name another file with --out.`);
  const earlier = await readCheckpoint(options.checkpoint);
  return reading(options, async (storage) => {
    const made = await makeBundle(storage, threadId, earlier);
    if (out === undefined) return printJson(made);
    await replaceFile(out, `${JSON.stringify(made, null, 2)}\n`).catch((error) =>
      refuse("INVALID_INPUT", `Cannot write ${out} (${messageOf(error)}). Name another file with --out.`),
    );
    const events = made.events.length;
    if (options.json) return printJson({ ok: true, threadId, events, out });
    return print(
      `Wrote ${out}, with ${counted(events, "event")} of ${threadId}.\nTo check it anywhere: council verify --bundle FILE --key KEY`,
    );
  }).catch(asMissingThread);
}
