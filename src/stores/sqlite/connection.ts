import { closeSync, mkdirSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import type Sqlite from "better-sqlite3";
import { LedgerError, messageOf } from "../../domain/errors.js";

// Through `require`, because importing a CommonJS package makes Node parse it twice, which slows every verb's start.
export const Database: typeof Sqlite = createRequire(import.meta.url)("better-sqlite3");
export type Connection = Sqlite.Database;

const BUSY_MS = 30_000;

export const codeOf = (error: unknown): string => String((error as { code?: unknown } | null)?.code ?? "");

/** Makes the file readable by its owner alone. SQLite gives its journals the same mode. */
export function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    // Only ever a new file: closing a descriptor of an open database would drop this process's locks on it.
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

export const connect = (path: string): Connection =>
  new Database(path, { timeout: BUSY_MS, fileMustExist: path !== ":memory:" });

/** Changing the journal mode does not wait for other processes as statements do, so this waits for them. */
export function useWal(db: Connection): void {
  const deadline = Date.now() + BUSY_MS;
  for (;;) {
    try {
      db.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (!codeOf(error).startsWith("SQLITE_BUSY") || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}

const advice: readonly [RegExp, string][] = [
  [/FULL|ENOSPC|EDQUOT/, "the disk is full. Free some space, then send the same commands again"],
  [/IOERR/, "the disk refused a read or a write. Check that it has space, then send the same commands again"],
  [/BUSY|LOCKED/, "another process has kept it locked. Try again"],
  [/NOTADB/, "it is not a ledger. Name another file with --store"],
  [
    /READONLY|EACCES|EPERM|EROFS/,
    "this user may not write there. Even reading needs a folder that can be written to, so check the permissions or work on a copy",
  ],
  [/CANTOPEN|EISDIR|ENOTDIR|EEXIST/, "it cannot be opened. Check that the path names a file that this user may use"],
];

/** Says what went wrong with a database file and what to do. An error that is no such fault is a bug, and is kept. */
export function storeFault(error: unknown, path: string): unknown {
  const code = codeOf(error);
  if (error instanceof LedgerError || !/^(SQLITE_|E[A-Z]+$)/.test(code)) return error;
  if (/CORRUPT|^SQLITE_ERROR|CONSTRAINT/.test(code)) {
    return new LedgerError("STORE_DAMAGED", `${path} is damaged (${messageOf(error)}). Restore it from a backup.`);
  }
  const cause = advice.find(([pattern]) => pattern.test(code))?.[1] ?? messageOf(error);
  return new LedgerError("STORE_UNAVAILABLE", `Cannot use ${path}: ${cause}.`);
}

export function guarded<Result>(path: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw storeFault(error, path);
  }
}
