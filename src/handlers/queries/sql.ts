import { setImmediate as nextTurn } from "node:timers/promises";
import { checkStatement, runStatement, type SqlRows, type SqlValue } from "../../stores/views/statement.js";
import { askViews } from "../follow.js";
import type { OnProgress, Storage } from "../storage.js";

export type SqlRow = Record<string, SqlValue>;

/** Runs one query on a read-only snapshot of the projections that holds everything acknowledged before now. */
export async function* querySql(
  storage: Storage,
  sql: string,
  parameters: readonly SqlValue[],
  onProgress?: OnProgress,
): AsyncGenerator<SqlRows> {
  checkStatement(sql, parameters);
  const db = await askViews(storage, (views, generation) => views.snapshot(generation), onProgress);
  try {
    for (const batch of runStatement(db, sql, parameters)) {
      yield batch;
      await nextTurn();
    }
  } finally {
    db.close();
  }
}

export const asObjects = ({ columns, rows }: SqlRows): SqlRow[] =>
  rows.map((row) => Object.fromEntries(columns.map((name, place) => [name, row[place] ?? null])));
