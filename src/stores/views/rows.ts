import type { LedgerEvent } from "../../domain/facts.js";
import { recordOf } from "../../projections/record.js";
import { wordsIn } from "../../projections/search-terms.js";
import { detailsOf, type Summary, summaryOf } from "../../projections/summary.js";
import { type TurnRow, turnCells, turnRowsOf } from "../../projections/turns.js";
import type { Connection } from "../sqlite/connection.js";
import { PERIOD_THREADS } from "./tables.js";
import { filterTerms, memberTerm } from "./terms.js";

export type Cells = readonly (string | number | null)[];

/** All that the views hold of one thread. */
export interface ThreadRows {
  readonly summary: Summary;
  /** In the order of their tables' columns, after `ordinal`. */
  readonly thread: Cells;
  readonly turns: readonly Cells[];
  /** Its entries in the search index, worked out on demand. */
  filters(): string[];
  words(): string;
}

function storedTurn(turn: TurnRow, _: number, turns: readonly TurnRow[]): Cells {
  const source = turn.rationale ? turns.find(({ rationale }) => rationale === turn.rationale) : undefined;
  return source && source !== turn
    ? [...turnCells({ ...turn, rationale: null }), source.seq]
    : [...turnCells(turn), null];
}

export function rowsOf(events: readonly LedgerEvent[]): ThreadRows {
  const record = recordOf(events);
  const summary = summaryOf(record);
  const turns = turnRowsOf(events);
  const details = detailsOf(events, record, summary, turns);
  const { threadId, convenedAt, runId, origin, status, gate, tags, riskTier, awaitingRuling } = record;
  const parent = origin?.kind === "fork" ? origin.parent : null;
  return {
    summary,
    thread: [threadId, events.length, convenedAt, runId, parent, JSON.stringify(details), JSON.stringify(summary)],
    turns: turns.map(storedTurn),
    filters() {
      const models = [
        ...record.members.map(({ model }) => model),
        ...turns.map(({ type, model }) => type !== "synthesize" && model),
      ];
      const names = new Set([...summary.members, ...models.filter((model) => typeof model === "string")]);
      const fits = { status, gate: gate?.action, tags, runId: runId ?? undefined, riskTier: riskTier ?? undefined };
      return [...filterTerms({ ...fits, awaiting: awaitingRuling }), ...[...names].map(memberTerm)];
    },
    words: () => wordsIn(events.map(({ data }) => data)),
  };
}

/** Puts these threads' rows in the place of any that they had. New threads are numbered in the order given. */
export function saveRows(db: Connection, threads: readonly ThreadRows[]): void {
  const find = db.prepare<[string], number>("SELECT ordinal FROM thread_rows WHERE thread_id = ?").pluck();
  const saveThread = db.prepare("REPLACE INTO thread_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  const dropTurns = db.prepare("DELETE FROM turn_rows WHERE ordinal = ?");
  const addTurn = db.prepare("INSERT INTO turn_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  const widenPeriod = db.prepare(
    `INSERT INTO periods VALUES (?, ?, ?) ON CONFLICT DO UPDATE
     SET earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest)`,
  );
  const saved = threads.map((rows) => {
    const { threadId, convenedAt } = rows.summary;
    const known = find.get(threadId);
    const ordinal = Number(saveThread.run(known ?? null, ...rows.thread).lastInsertRowid);
    if (known === undefined) widenPeriod.run(Math.floor(ordinal / PERIOD_THREADS), convenedAt, convenedAt);
    else dropTurns.run(ordinal);
    for (const turn of rows.turns) addTurn.run(ordinal, ...turn);
    return { ordinal, rows, known };
  });

  // Last and in ascending order: anything else makes the index write out a small segment each time.
  const dropTerms = db.prepare("DELETE FROM search WHERE rowid = ?");
  const addTerms = db.prepare("INSERT INTO search (rowid, terms) VALUES (?, ?)");
  saved.sort((a, b) => a.ordinal - b.ordinal);
  for (const { known } of saved) if (known !== undefined) dropTerms.run(BigInt(known));
  for (const { ordinal, rows } of saved) addTerms.run(BigInt(ordinal), `${rows.filters().join(" ")} ${rows.words()}`);
}
