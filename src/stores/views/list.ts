import type { GateAction, RiskTier, Status } from "../../domain/vocabulary.js";
import type { Summary } from "../../projections/summary.js";
import type { Connection } from "../sqlite/connection.js";

export interface Filter {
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

type Condition = readonly [sql: string, ...values: (string | number | undefined)[]];

export function listPage(db: Connection, filter: Filter, { limit, newestFirst, after }: Paging): Page {
  const possible: Condition[] = [
    [newestFirst ? "ordinal < ?" : "ordinal > ?", after],
    ["status = ?", filter.status],
    ["gate = ?", filter.gate],
    ["run_id = ?", filter.runId],
    ["risk_tier = ?", filter.riskTier],
    ["convened_at >= ?", filter.since],
    ["convened_at <= ?", filter.until],
    ["awaiting_ruling = ?", filter.awaiting === undefined ? undefined : Number(filter.awaiting)],
    ["instr(lower(question), lower(?))", filter.search],
    ["EXISTS (SELECT 1 FROM thread_members m WHERE name = ? AND m.ordinal = threads.ordinal)", filter.member],
    ...Object.entries(filter.tags ?? {}).map(
      ([key, value]): Condition => [
        "EXISTS (SELECT 1 FROM thread_tags g WHERE key = ? AND value = ? AND g.ordinal = threads.ordinal)",
        key,
        value,
      ],
    ),
  ];
  const conditions = possible.filter(([, value]) => value !== undefined);
  const rows = db
    .prepare<unknown[], [ordinal: number, summary: string]>(
      `SELECT ordinal, summary FROM threads WHERE ${conditions.map(([sql]) => sql).join(" AND ") || "1"}
       ORDER BY ordinal ${newestFirst ? "DESC" : "ASC"} LIMIT ?`,
    )
    .raw()
    .all(...conditions.flatMap(([, ...values]) => values), limit + 1);
  return {
    threads: rows.slice(0, limit).map(([, summary]) => JSON.parse(summary)),
    cursor: rows.length > limit ? rows[limit - 1]?.[0] : undefined,
  };
}
