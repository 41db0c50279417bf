import type { Cells, IndexedThread } from "../../../projections/rows.js";
import type { Connection } from "../connection.js";
import { indexWriter } from "./search.js";
import { labelsIn, PERIOD_THREADS, THREAD_CELLS, TURN_CELLS } from "./tables.js";

interface Held {
  readonly ordinal: number;
  readonly events: number;
  readonly labels: string;
}

const blank = (table: string, cells: readonly string[]): string =>
  `UPDATE ${table} SET ordinal = NULL, ${cells.map((cell) => `${cell} = NULL`)}`;
const append = (table: string, cells: readonly string[]): string =>
  `INSERT INTO ${table} VALUES (?, ${cells.map(() => "?")})`;

function rowWriter(db: Connection): (thread: IndexedThread, ordinal: number, isNew: boolean) => void {
  const addThread = db.prepare(append("thread_rows", THREAD_CELLS));
  const addTurn = db.prepare(append("turn_rows", TURN_CELLS));
  const blankThread = db.prepare(`${blank("thread_rows", THREAD_CELLS)} WHERE ordinal = ?`);
  const blankTurns = db.prepare(
    `${blank("turn_rows", TURN_CELLS)} WHERE ordinal = ? AND seq NOT IN (SELECT value FROM json_each(?))`,
  );
  const findTurn = db.prepare(
    `SELECT 1 FROM turn_rows WHERE ordinal = ? AND ${TURN_CELLS.map((cell) => `${cell} IS ?`).join(" AND ")}`,
  );
  const widenPeriod = db.prepare(
    `INSERT INTO periods VALUES (?, ?, ?) ON CONFLICT DO UPDATE
     SET earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest)`,
  );
  return (thread, ordinal, isNew) => {
    const { threadId, events, convenedAt, closedAt, ruleBy, usd, runId, parent, labels, details, summary } = thread;
    const kept = new Set<Cells>(isNew ? [] : thread.turns.filter((turn) => findTurn.get(ordinal, turn)));
    if (isNew) widenPeriod.run(Math.floor(ordinal / PERIOD_THREADS), convenedAt, convenedAt);
    else {
      blankThread.run(ordinal);
      blankTurns.run(ordinal, JSON.stringify([...kept].map(([seq]) => seq)));
    }
    const cells = [threadId, events, convenedAt, closedAt, ruleBy, usd, runId, parent];
    addThread.run(ordinal, cells, labels.join("\n"), details, summary);
    for (const turn of thread.turns) if (!kept.has(turn)) addTurn.run(ordinal, turn);
  };
}

export function saveThreads(db: Connection, threads: readonly IndexedThread[]): void {
  const find = db.prepare<[string], Held>("SELECT ordinal, events, labels FROM thread_rows WHERE thread_id = ?");
  const [writeRows, writeIndex] = [rowWriter(db), indexWriter(db)];
  let last = db.prepare<[], number>("SELECT max(ordinal) FROM thread_rows WHERE ordinal NOT NULL").pluck().get() ?? 0;
  const saved = threads.flatMap((thread) => {
    const held = find.get(thread.threadId);
    if (held && held.events >= thread.events) return [];
    const ordinal = held?.ordinal ?? ++last;
    writeRows(thread, ordinal, !held);
    return { thread, ordinal, held };
  });
  if (saved.some(({ thread, held }) => held && thread.erased)) db.exec("INSERT INTO unpurged (rewrite) VALUES (0)");
  // Last and in ascending order: anything else makes the index write out a small segment each time.
  saved.sort((a, b) => a.ordinal - b.ordinal);
  for (const { thread, ordinal, held } of saved)
    writeIndex(thread, BigInt(ordinal), held && { events: held.events, labels: labelsIn(held.labels) });
}
