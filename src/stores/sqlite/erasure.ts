import type { Connection } from "./connection.js";

export const pendingErasures = (db: Connection): string[] =>
  db.prepare<[], string>("SELECT thread_id FROM pending_erasures").pluck().all();

export function destroyText(db: Connection, threadIds: readonly string[]): boolean {
  db.prepare(
    `DELETE FROM texts WHERE position IN (
       SELECT position FROM events JOIN threads ON key = thread WHERE id IN (SELECT value FROM json_each(?)))`,
  ).run(JSON.stringify(threadIds));
  return true;
}

export function completeErasures(db: Connection, threadIds: readonly string[]): void {
  db.prepare("DELETE FROM pending_erasures WHERE thread_id IN (SELECT value FROM json_each(?))").run(
    JSON.stringify(threadIds),
  );
}
