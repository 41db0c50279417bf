import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** `plain` or `unicode`. */
export const TEXT = process.env.BENCH_TEXT ?? "plain";
/** How many threads the reads and the size are measured on. */
export const READ_THREADS = 2000;

/** A database with every file that is named after it. */
export const bytesOnDisk = (file) =>
  readdirSync(dirname(file))
    .filter((name) => name.startsWith(basename(file)))
    .reduce((sum, name) => sum + statSync(join(dirname(file), name)).size, 0);

export function requireDurable({ journal_mode, synchronous }) {
  if (journal_mode !== "wal" || synchronous !== 2)
    throw new Error(`Not durable: journal ${journal_mode}, synchronous ${synchronous}.`);
}
