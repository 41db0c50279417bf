import type { Readable } from "node:stream";
import { type BackupLine, checkBackup, DamagedBackupError } from "../audit/backup/check-backup.js";
import { loadBackup, settleRestored } from "../audit/backup/restore.js";
import { MAX_COMMAND_BYTES } from "../domain/vocabulary.js";
import { JsonSplitter, type Piece } from "../handlers/json-splitter.js";
import { openStorage, storeLocation } from "../open.js";
import { counted } from "../projections/blocks.js";
import { openInput } from "./input.js";
import { withOpen } from "./ledger.js";
import { print, printJson, progress, tell } from "./output.js";
import { readWitness, type WitnessOptions } from "./witness.js";

/** A record and a text of the largest size, even if another program has escaped every letter. */
const MOST_EVENT_BYTES = 8 * MAX_COMMAND_BYTES;

const utf8 = new TextDecoder("utf-8", { fatal: true });

function parsed({ line, bytes }: Piece): BackupLine {
  if (!bytes) throw new DamagedBackupError(line, "this is too long to be an event.");
  try {
    return { line, value: JSON.parse(utf8.decode(bytes)) };
  } catch (error) {
    throw new DamagedBackupError(line, `this is not ${error instanceof SyntaxError ? "valid JSON" : "UTF-8 text"}.`);
  }
}

async function* linesOf(input: Readable): AsyncGenerator<Iterable<BackupLine>> {
  const splitter = new JsonSplitter(MOST_EVENT_BYTES);
  // Parsed one at a time, so that the first damaged line is the one that is named.
  for await (const pieces of splitter.split(input)) yield pieces.values().map(parsed);
  if (splitter.unclosed) throw new DamagedBackupError(splitter.currentLine, "its array never closes.");
}

export async function restore(file: string | undefined, options: WitnessOptions): Promise<void> {
  const witness = await readWitness(options);
  const input = await openInput(file);
  if (input === process.stdin && process.stdin.isTTY) tell("Reading a backup from the terminal. Ctrl-D ends it.");
  const backup = await checkBackup(linesOf(input), witness, "disk", progress("Checking", "events"));
  using _ = backup.staging;
  // Only now, so that a damaged backup makes no store.
  await withOpen(await openStorage(storeLocation(options.store), "create"), async (storage) => {
    const restored = await loadBackup(storage, backup, progress("Loading", "events"));
    const whyUnsigned = await settleRestored(storage);
    if (options.json) return void (await printJson(restored));
    const { events, threads, added } = restored;
    const held = added < events ? ` It held ${(events - added).toLocaleString("en")} of them already.` : "";
    await print(`Restored ${counted(events, "event")} in ${counted(threads, "thread")} to ${storage.name}.${held}`);
    if (restored.setBackFrom)
      tell(`${restored.setBackFrom} events had been signed here. Checkpoints from after this backup will not verify.`);
    if (whyUnsigned) tell(whyUnsigned);
  });
}
