import type { Connection } from "./connection.js";

/** Writers wait while the write-ahead log is emptied, so a reader that prevents it is not waited for long. */
const READER_WAIT_MS = 250;

/** A register: the threads whose text had been deleted when the file was last rewritten. */
const REWRITTEN = "rewritten-without";

export const pendingErasures = (db: Connection): string[] =>
  db.prepare<[], string>("SELECT thread_id FROM pending_erasures").pluck().all();

function emptyWal(db: Connection): boolean {
  const usual = db.pragma("busy_timeout", { simple: true });
  db.pragma(`busy_timeout = ${READER_WAIT_MS}`);
  try {
    return db.pragma("wal_checkpoint(TRUNCATE)", { simple: true }) === 0;
  } finally {
    db.pragma(`busy_timeout = ${usual}`);
  }
}

/**
 * Deleted rows leave their words in free pages, in cells that SQLite has moved, and in the write-ahead log. Only
 * rewriting the file and then emptying that log removes them all.
 */
export function destroyText(db: Connection, threadIds: readonly string[]): boolean {
  const ids = JSON.stringify(threadIds);
  const deleteRows = db.transaction(() => {
    const { changes } = db
      .prepare(
        `DELETE FROM texts WHERE position IN (
           SELECT position FROM events JOIN threads ON key = thread WHERE id IN (SELECT value FROM json_each(?)))`,
      )
      .run(ids);
    if (changes > 0) db.prepare("DELETE FROM registers WHERE name = ?").run(REWRITTEN);
  });
  deleteRows.immediate();
  if (db.memory) return true;

  const stillToRewrite = db
    .prepare(
      "SELECT value FROM json_each(?) EXCEPT SELECT j.value FROM registers r, json_each(r.value) j WHERE name = ?",
    )
    .get(ids, REWRITTEN);
  if (stillToRewrite) {
    // Under a lasting reader, each try would add a copy of the whole ledger to the write-ahead log.
    if (!emptyWal(db)) return false;
    db.exec("VACUUM");
    db.prepare("INSERT OR REPLACE INTO registers (name, revision, value) VALUES (?, 1, ?)").run(REWRITTEN, ids);
  }
  return emptyWal(db);
}

export function completeErasures(db: Connection, threadIds: readonly string[]): void {
  db.prepare("DELETE FROM pending_erasures WHERE thread_id IN (SELECT value FROM json_each(?))").run(
    JSON.stringify(threadIds),
  );
}
