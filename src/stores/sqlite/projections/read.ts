import type { Query } from "../../../projections/query.js";
import type { Cells, ThreadRows } from "../../../projections/rows.js";
import type { Listed, Totals, Window } from "../../projections.js";
import type { Connection } from "../connection.js";
import { searchFor } from "./search.js";
import { labelsIn, PERIOD_THREADS, TURN_CELLS } from "./tables.js";

type Range = [first: bigint | null, last: bigint | null];

/** The ordinals between which such threads lie. Clocks differ, so threads are only roughly in the order of their times. */
function rangeOf(db: Connection, { threadId, since = "", until = "~", ruleBy }: Query): Range {
  const range = (sql: string, ...values: string[]): Range =>
    db
      .prepare<string[], Range>(sql)
      .raw()
      .safeIntegers()
      .get(...values) as Range;
  if (threadId !== undefined)
    return range("SELECT min(ordinal), max(ordinal) FROM thread_rows WHERE thread_id = ?", threadId);
  if (ruleBy !== undefined)
    return range("SELECT min(ordinal), max(ordinal) FROM thread_rows WHERE rule_by <= ?", ruleBy);
  if (since === "" && until === "~") return [0n, 2n ** 62n];
  return range(
    `SELECT min(period) * ${PERIOD_THREADS}, (max(period) + 1) * ${PERIOD_THREADS} - 1
     FROM periods WHERE latest >= ? AND earliest <= ?`,
    since,
    until,
  );
}

/** The SQL from `FROM` on that gives the threads which fit, as `t`. */
function selection(db: Connection, query: Query, { after, newestFirst }: Partial<Window> = {}) {
  const { since = "", until = "~", ruleBy } = query;
  let [first, last] = rangeOf(db, query);
  if (first === null || last === null) [first, last] = [1n, 0n];
  if (after !== undefined && newestFirst && after <= last) last = BigInt(after) - 1n;
  if (after !== undefined && !newestFirst && after >= first) first = BigInt(after) + 1n;
  const { match, sought, confirms } = searchFor(query);
  const [source, ordinal] = match
    ? ["search(@match) s CROSS JOIN thread_rows t ON t.ordinal = s.rowid", "s.rowid"]
    : ["thread_rows t", "t.ordinal"];
  return {
    ordinal,
    from: `FROM ${source} WHERE ${ordinal} >= @first AND ${ordinal} <= @last AND t.convened_at BETWEEN @since AND @until
      ${ruleBy === undefined ? "" : "AND t.rule_by <= @ruleBy"} AND ${confirms}`,
    values: { match, sought, first, last, since, until, ruleBy },
  };
}

export function listIn(db: Connection, query: Query, window: Window): Listed[] {
  const { limit, offset = 0, sort, newestFirst, characters = Number.POSITIVE_INFINITY } = window;
  const { from, ordinal, values } = selection(db, query, window);
  const direction = newestFirst ? "DESC" : "ASC";
  const order = sort === "closed" ? `AND t.closed_at NOT NULL ORDER BY t.closed_at ${direction},` : "ORDER BY";
  const ordinals = db
    .prepare<[object], number>(`SELECT t.ordinal ${from} ${order} ${ordinal} ${direction} LIMIT @limit OFFSET @offset`)
    .pluck()
    .all({ ...values, limit, offset });
  const summaryAt = db.prepare<[number], string>("SELECT summary FROM thread_rows WHERE ordinal = ?").pluck();
  let room = characters;
  return ordinals.map((ordinal) => {
    const summary = room > 0 ? (summaryAt.get(ordinal) as string) : "";
    room -= summary.length;
    return { ordinal, summary };
  });
}

export function totalsIn(db: Connection, query: Query): Totals {
  const { from, values } = selection(db, query);
  return db.prepare(`SELECT count(*) AS threads, total(t.usd) AS usd ${from}`).get(values) as Totals;
}

export function heldIn(db: Connection, threadIds: readonly string[]): ThreadRows[] {
  const thread = db.prepare<[string], Omit<ThreadRows, "labels" | "turns"> & { ordinal: number; labels: string }>(
    `SELECT ordinal, thread_id AS threadId, events, convened_at AS convenedAt, closed_at AS closedAt, rule_by AS ruleBy,
       usd, run_id AS runId, parent, summary, details, labels FROM thread_rows WHERE thread_id = ?`,
  );
  const turns = db.prepare<[number], Cells>(`SELECT ${TURN_CELLS} FROM turn_rows WHERE ordinal = ? ORDER BY seq`).raw();
  return threadIds.flatMap((threadId) => {
    const found = thread.get(threadId);
    if (!found) return [];
    const { ordinal, labels, ...cells } = found;
    return { ...cells, turns: turns.all(ordinal), labels: labelsIn(labels) };
  });
}
