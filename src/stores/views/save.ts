import type { Connection } from "../sqlite/connection.js";
import { PERIOD_THREADS } from "./tables.js";

/** In the order of their table's columns, after `ordinal`. */
export type Cells = readonly (string | number | null)[];

/** All that the views hold of one thread. It is plain data, so it can be sent to another thread of execution. */
export interface SavedThread {
  readonly thread: readonly [threadId: string, events: number, convenedAt: string, ...Cells];
  readonly turns: readonly Cells[];
  readonly terms: string;
  readonly erased: boolean;
}

/** Puts these threads' rows in the place of any that they had. New threads are numbered in the order given. */
export function saveThreads(db: Connection, threads: readonly SavedThread[]): void {
  const find = db.prepare<[string], number>("SELECT ordinal FROM thread_rows WHERE thread_id = ?").pluck();
  const saveThread = db.prepare("REPLACE INTO thread_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  const dropTurns = db.prepare("DELETE FROM turn_rows WHERE ordinal = ?");
  const addTurn = db.prepare("INSERT INTO turn_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  const widenPeriod = db.prepare(
    `INSERT INTO periods VALUES (?, ?, ?) ON CONFLICT DO UPDATE
     SET earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest)`,
  );
  const saved = threads.map(({ thread, turns, terms }) => {
    const [threadId, , convenedAt] = thread;
    const known = find.get(threadId);
    const ordinal = Number(saveThread.run(known ?? null, ...thread).lastInsertRowid);
    if (known === undefined) widenPeriod.run(Math.floor(ordinal / PERIOD_THREADS), convenedAt, convenedAt);
    else dropTurns.run(ordinal);
    for (const turn of turns) addTurn.run(ordinal, ...turn);
    return { ordinal, terms, known };
  });

  if (threads.some(({ erased }) => erased)) db.exec("INSERT INTO unscrubbed DEFAULT VALUES");

  // Last and in ascending order: anything else makes the index write out a small segment each time.
  const dropTerms = db.prepare("DELETE FROM search WHERE rowid = ?");
  const addTerms = db.prepare("INSERT INTO search (rowid, terms) VALUES (?, ?)");
  saved.sort((a, b) => a.ordinal - b.ordinal);
  for (const { known } of saved) if (known !== undefined) dropTerms.run(BigInt(known));
  for (const { ordinal, terms } of saved) addTerms.run(BigInt(ordinal), terms);
}

/** Does a part of a merge of the index, and tells whether there was anything to do. */
export function mergeIndex(db: Connection, pages: number): boolean {
  const changes = db.prepare<[], number>("SELECT total_changes()").pluck();
  const before = changes.get() as number;
  db.prepare("INSERT INTO search (search, rank) VALUES ('merge', ?)").run(BigInt(pages));
  return (changes.get() as number) - before >= 2;
}
