import { type Connection, emptyWal } from "./connection.js";

/** Writers wait while the write-ahead log is emptied, so a reader that prevents it is not waited for long. */
const READER_WAIT_MS = 40;

/** A first event's parent, if it has one. The cheap tests come first, since every new event is put through them. */
export const HAS_PARENT = `seq = 0 AND (instr(record, '"fork"') OR instr(record, '"follows"')) AND json_valid(record)`;
export const PARENT = "coalesce(record ->> '$.facts.origin.parent', record ->> '$.facts.follows')";

export const childrenOf = (db: Connection, threadIds: readonly string[]): [child: string, parent: string][] =>
  db
    .prepare<[string], [string, string]>(
      `SELECT (SELECT id FROM threads WHERE key = thread), ${PARENT} FROM events
       WHERE ${HAS_PARENT} AND ${PARENT} IN (SELECT value FROM json_each(?)) ORDER BY +position`,
    )
    .raw()
    .all(JSON.stringify(threadIds));

export const pendingErasures = (db: Connection): string[] =>
  db.prepare<[], string>("SELECT thread_id FROM pending_erasures").pluck().all();

/** The rows are blanked and not deleted: see `secureDeletes`. Their old pages stay in the write-ahead log until it is emptied. */
export function destroyText(db: Connection, threadIds: readonly string[]): boolean {
  db.prepare(
    `UPDATE texts SET salt = '', data = '' WHERE (salt != '' OR data != '') AND position IN (
       SELECT position FROM events JOIN threads ON key = thread WHERE id IN (SELECT value FROM json_each(?)))`,
  ).run(JSON.stringify(threadIds));
  return db.memory || emptyWal(db, READER_WAIT_MS);
}

export function completeErasures(db: Connection, threadIds: readonly string[]): void {
  db.prepare("DELETE FROM pending_erasures WHERE thread_id IN (SELECT value FROM json_each(?))").run(
    JSON.stringify(threadIds),
  );
}
