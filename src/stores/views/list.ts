import type { GateAction, RiskTier, Status } from "../../domain/vocabulary.js";
import { soughtTerms } from "../../projections/search-terms.js";
import type { Summary } from "../../projections/summary.js";
import type { Connection } from "../sqlite/connection.js";
import { PERIOD_THREADS } from "./tables.js";
import { allOf, askedTerms } from "./terms.js";

export interface Filter {
  readonly threadId?: string | undefined;
  readonly status?: Status | undefined;
  readonly gate?: GateAction | undefined;
  /** A member's id, or its model. */
  readonly member?: string | undefined;
  readonly tags?: Readonly<Record<string, string>> | undefined;
  readonly runId?: string | undefined;
  readonly riskTier?: RiskTier | undefined;
  /** Bounds on `convenedAt`, both included, as `Date.toISOString` writes them. */
  readonly since?: string | undefined;
  readonly until?: string | undefined;
  readonly awaiting?: boolean | undefined;
  /** Words that must all appear in the thread. Any text is a valid search. */
  readonly search?: string | undefined;
}

export interface Paging {
  readonly limit: number;
  readonly newestFirst?: boolean | undefined;
  /** The `cursor` of the page before. */
  readonly after?: number | undefined;
}

export interface Page {
  readonly threads: Summary[];
  /** Absent on the last page. */
  readonly cursor: number | undefined;
}

type Range = [first: bigint | null, last: bigint | null];

/** The ordinals between which such threads lie. Clocks differ, so threads are only roughly in the order of their times. */
function rangeOf(db: Connection, { threadId, since = "", until = "~" }: Filter): Range {
  if (threadId !== undefined) {
    const only = db.prepare<[string], bigint>("SELECT ordinal FROM thread_rows WHERE thread_id = ?").pluck();
    const ordinal = only.safeIntegers().get(threadId) ?? null;
    return [ordinal, ordinal];
  }
  if (since === "" && until === "~") return [0n, 2n ** 62n];
  return db
    .prepare<[string, string], Range>(
      `SELECT min(period) * ${PERIOD_THREADS}, (max(period) + 1) * ${PERIOD_THREADS} - 1
       FROM periods WHERE latest >= ? AND earliest <= ?`,
    )
    .raw()
    .safeIntegers()
    .get(since, until) as Range;
}

export function listPage(db: Connection, filter: Filter, { limit, newestFirst, after }: Paging): Page {
  const { since = "", until = "~", search = "" } = filter;
  const words = soughtTerms(search);
  let [first, last] = rangeOf(db, filter);
  if (first === null || last === null || (words.length === 0 && search.trim() !== ""))
    return { threads: [], cursor: undefined };
  if (after !== undefined && newestFirst && after <= last) last = BigInt(after) - 1n;
  if (after !== undefined && !newestFirst && after >= first) first = BigInt(after) + 1n;

  const match = allOf([...askedTerms(filter), ...words]);
  const [source, ordinal] = match
    ? ["search(@match) s CROSS JOIN thread_rows t ON t.ordinal = s.rowid", "s.rowid"]
    : ["thread_rows t", "t.ordinal"];
  const rows = db
    .prepare<[object], [ordinal: number, summary: string]>(
      `SELECT t.ordinal, t.summary FROM ${source}
       WHERE ${ordinal} >= @first AND ${ordinal} <= @last AND t.convened_at BETWEEN @since AND @until
       ORDER BY ${ordinal} ${newestFirst ? "DESC" : "ASC"} LIMIT @rows`,
    )
    .raw()
    .all({ match, first, last, since, until, rows: limit + 1 });
  return {
    threads: rows.slice(0, limit).map(([, summary]) => JSON.parse(summary)),
    cursor: rows.length > limit ? rows[limit - 1]?.[0] : undefined,
  };
}

export const forksIn = (db: Connection, threadIds: readonly string[]): [fork: string, parent: string][] =>
  db
    .prepare<[string], [string, string]>(
      `SELECT thread_id, parent FROM thread_rows INDEXED BY threads_by_parent
       WHERE parent IN (SELECT value FROM json_each(?)) ORDER BY ordinal`,
    )
    .raw()
    .all(JSON.stringify(threadIds));
