import { closeSync, mkdirSync, openSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import type Sqlite from "better-sqlite3";
import { codeOf, LedgerError, messageOf } from "../../domain/errors.js";

// Through `require`, because importing a CommonJS package makes Node parse it twice, which slows every verb's start.
export const Database: typeof Sqlite = createRequire(import.meta.url)("better-sqlite3");
export type Connection = Sqlite.Database;

const BUSY_MS = 30_000;
export const NO_FILE = ":memory:";

const isBusy = (error: unknown): boolean => codeOf(error).startsWith("SQLITE_BUSY");
export const isForbidden = (error: unknown): boolean => /READONLY|CANTOPEN|EACCES|EPERM|EROFS/.test(codeOf(error));

/** Tells the file at this path from another that takes its place. */
export const fileId = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;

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
  new Database(path, { timeout: BUSY_MS, fileMustExist: path !== NO_FILE });

/** Whose database this is, its version, and how many tables and indexes it has. */
export const headerOf = (db: Connection): [application: number, version: number, objects: number] =>
  db
    .prepare(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version",
    )
    .raw()
    .get() as never;

export const pause = (ms: number): void => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

/** Changing the journal mode does not wait for other processes as statements do, so this waits for them. */
export function useWal(db: Connection): void {
  const deadline = Date.now() + BUSY_MS;
  for (;;) {
    try {
      db.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (!isBusy(error) || Date.now() > deadline) throw error;
      pause(5);
    }
  }
}

/**
 * Makes SQLite overwrite what it deletes. That misses the old copies of cells that it has moved between pages, and it
 * moves cells when a row grows, is deleted or is put among others. So rows with text are only appended, or blanked.
 */
export const secureDeletes = (db: Connection): void => void db.pragma("secure_delete = ON");

/** Does the work at once or not at all, since SQLite's own way of waiting would stop the event loop. */
export function unlessLocked<Result>(db: Connection, work: () => Result, waitMs = 0): Result | undefined {
  db.pragma(`busy_timeout = ${waitMs}`);
  try {
    return work();
  } catch (error) {
    if (isBusy(error)) return undefined;
    throw error;
  } finally {
    db.pragma(`busy_timeout = ${BUSY_MS}`);
  }
}

/** Moves the write-ahead log into the file and empties it. False if another connection is in the way. */
export const emptyWal = (db: Connection, waitMs = 0): boolean =>
  unlessLocked(db, () => db.pragma("wal_checkpoint(TRUNCATE)", { simple: true }), waitMs) === 0;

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
