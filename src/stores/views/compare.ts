import type Sqlite from "better-sqlite3";
import { termsOf } from "../../projections/search-terms.js";
import type { Connection } from "../sqlite/connection.js";
import { NO_FILE, openFile } from "./file.js";
import type { ThreadRows } from "./rows.js";
import { PERIOD_THREADS } from "./tables.js";
import { allOf } from "./terms.js";

const PROBED_WORDS = 32;

/** Reads what the views hold, to compare it with what the log gives. */
export interface Comparer {
  /** How many of a thread's events they have taken in. */
  eventsOf(threadId: string): number | undefined;
  /** Which part of a thread differs, if any. Looking its terms up is slow, so that is done only on `probe`. */
  difference(rows: ThreadRows, probe: boolean): string | undefined;
}

/** Asks for a row with exactly these cells. Comparing in SQLite is quicker than fetching the text. */
function rowFinder(db: Connection, table: string, ...first: string[]): Sqlite.Statement<unknown[], number> {
  const [, ...columns] = (db.pragma(`table_info(${table})`) as { name: string }[]).map(({ name }) => `${name} IS ?`);
  return db
    .prepare<unknown[], number>(`SELECT ordinal FROM ${table} WHERE ${[...first, ...columns].join(" AND ")}`)
    .pluck();
}

/** The number in a SQLite varint. */
const varint = (bytes: Buffer): number => bytes.reduce((value, byte) => value * 128 + (byte & 127), 0);

function someWords(rows: ThreadRows): string[] {
  const words = termsOf(rows.words());
  return words.filter(() => Math.random() * words.length < PROBED_WORDS);
}

export function comparer(db: Connection): Comparer {
  const events = db.prepare<[string], number>("SELECT events FROM thread_rows WHERE thread_id = ?").pluck();
  const thread = rowFinder(db, "thread_rows");
  const turn = rowFinder(db, "turn_rows", "ordinal = ?");
  const turnCount = db.prepare<[bigint], number>("SELECT count(*) FROM turn_rows WHERE ordinal = ?").pluck();
  const indexed = db
    .prepare<[bigint, number, string], number>(
      "SELECT 1 FROM search_docsize, periods WHERE id = ? AND period = ? AND ? BETWEEN earliest AND latest",
    )
    .pluck();
  const termCount = db.prepare<[bigint], Buffer>("SELECT sz FROM search_docsize WHERE id = ?").pluck();
  const found = db.prepare<[string, bigint], number>("SELECT 1 FROM search(?) WHERE rowid = ?").pluck();

  return {
    eventsOf: (threadId) => events.get(threadId),
    difference(rows, probe) {
      const { convenedAt, erased } = rows.summary;
      const held = thread.get(...rows.thread);
      if (held === undefined) return "summary";
      const ordinal = BigInt(held);
      if (
        turnCount.get(ordinal) !== rows.turns.length ||
        rows.turns.some((cells) => turn.get(ordinal, ...cells) === undefined)
      )
        return "list of turns";
      const findable =
        indexed.get(ordinal, Math.floor(Number(ordinal) / PERIOD_THREADS), convenedAt) &&
        (!erased || varint(termCount.get(ordinal) as Buffer) === rows.filters().length) &&
        (!probe || found.get(allOf([...rows.filters(), ...someWords(rows)]), ordinal));
      return findable ? undefined : "search entry";
    },
  };
}

const layoutOf = (db: Connection): string =>
  db.prepare("SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%' ORDER BY name").pluck().all().join();

/** Whether the tables are defined as this version defines them, and hold nothing that belongs to no thread. */
export function isInShape(db: Connection): boolean {
  const fresh = openFile(NO_FILE);
  const expected = layoutOf(fresh);
  fresh.close();
  const strays = `SELECT 1 FROM (SELECT DISTINCT ordinal FROM turn_rows UNION ALL SELECT id FROM search_docsize)
    WHERE ordinal NOT IN (SELECT ordinal FROM thread_rows)`;
  return layoutOf(db) === expected && db.prepare(strays).get() === undefined;
}

export function totalsIn(db: Connection): { threads: number; events: number } {
  const totals = "SELECT count(*) AS threads, (SELECT events FROM progress) AS events FROM thread_rows";
  return db.prepare(totals).get() as { threads: number; events: number };
}

export const threadIdsAfter = (db: Connection, after: string | undefined): string[] =>
  db
    .prepare<string[], string>(
      `SELECT thread_id FROM thread_rows WHERE thread_id ${after === undefined ? ">=" : ">"} ? ORDER BY 1 LIMIT 1000`,
    )
    .pluck()
    .all(after ?? "");
