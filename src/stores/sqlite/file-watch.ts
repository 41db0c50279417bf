import { statSync } from "node:fs";
import { dirname } from "node:path";
import { LedgerError } from "../../domain/errors.js";
import { type Connection, fileId } from "./connection.js";

const FOLD_AFTER_MS = 1000;
/** Longer than a tick of the clock that stamps files. */
const TICK_MS = 50;

/** Changes whenever a file in the folder is deleted or replaced. It is unknown if such a change could leave it the same. */
function stampOf(folder: string): string | undefined {
  const now = Date.now();
  const { ino, ctimeMs = now } = statSync(folder, { throwIfNoEntry: false }) ?? {};
  const countsWholeSeconds = ctimeMs % 1000 === 0;
  return countsWholeSeconds || now - ctimeMs < TICK_MS ? undefined : `${ino} ${ctimeMs}`;
}

export interface FileWatch {
  /** Throws, from then on, if one of the ledger's files is no longer the one that is open. */
  check(): void;
  /** Makes a write, and checks before it can be acknowledged. */
  writing<Result>(work: () => Result): Result;
  stop(): void;
}

/**
 * SQLite goes on writing to a file that has been deleted, and keeps recent commits in the write-ahead log for as long
 * as it is open. This notices the first, and folds the log in soon, so that a copy of the one file is complete.
 */
export function watchFiles(db: Connection, path: string): FileWatch {
  const files = db.memory ? [] : [path, `${path}-wal`, `${path}-shm`].map((name) => ({ name, id: fileId(name) }));
  let lost: LedgerError | undefined;
  let timer: NodeJS.Timeout | undefined;
  let checkedStamp: string | undefined;

  function fold(): void {
    timer = undefined;
    checkedStamp = undefined;
    try {
      const [{ log, checkpointed }] = db.pragma("wal_checkpoint(PASSIVE)") as [{ log: number; checkpointed: number }];
      // A reader was in the way.
      if (checkpointed < log || log < 0) foldSoon();
    } catch {
      // The commits are safe where they are, and the next write tells of a failing disk.
    }
  }

  function foldSoon(): void {
    if (!db.memory) timer ??= setTimeout(fold, FOLD_AFTER_MS).unref();
  }

  /** The folder is asked first: on Linux, a `stat` of the log makes its next sync write the file's times too. */
  function missingFile(): (typeof files)[number] | undefined {
    const stamp = stampOf(dirname(path));
    if (stamp !== undefined && stamp === checkedStamp) return undefined;
    const gone = files.find(({ name, id }) => fileId(name) !== id);
    checkedStamp = stamp;
    return gone;
  }

  function check(): void {
    const gone = lost || db.memory ? undefined : missingFile();
    if (gone) {
      const message = `${gone.name} was deleted or replaced while this process had it open, so nothing more is stored. Stop every process that uses it, run council verify, and start again.`;
      lost = new LedgerError("STORE_UNAVAILABLE", message);
      // What was acknowledged is still in the open log, and can be saved unless another has taken that log's place.
      if (fileId(gone.name) === undefined) fold();
      clearTimeout(timer);
    }
    if (lost) throw lost;
  }

  return {
    check,
    writing(work) {
      if (lost) throw lost;
      const result = work();
      check();
      foldSoon();
      return result;
    },
    stop: () => clearTimeout(timer),
  };
}
