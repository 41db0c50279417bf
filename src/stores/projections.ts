import { LedgerError } from "../domain/errors.js";
import type { Query } from "../projections/query.js";
import type { IndexedThread, ThreadRows } from "../projections/rows.js";
import type { Cursor } from "./store.js";

/** How far the projections have followed the log. Every reset starts a generation with a new name. */
export interface Progress {
  readonly generation: string;
  /** How many events they have taken in. Unlike positions, counts can be compared. */
  readonly events: number;
  readonly cursor: Cursor | undefined;
}

export interface Window {
  readonly limit: number;
  /** `convened` is the order of ordinals. `closed` is by `closedAt` and then ordinal, and leaves open threads out. */
  readonly sort?: "convened" | "closed" | undefined;
  readonly newestFirst?: boolean | undefined;
  /** Only threads past this ordinal, in the order asked for. Not with `closed`. */
  readonly after?: number | undefined;
  readonly offset?: number | undefined;
  /** Once the summaries have come to this many characters, a store may leave the later ones empty. */
  readonly characters?: number | undefined;
}

export interface Listed {
  /** Rises in the order in which threads began, and stays with a thread for a generation. */
  readonly ordinal: number;
  readonly summary: string;
}

export interface Totals {
  readonly threads: number;
  /** The sum of the costs that are known. */
  readonly usd: number;
}

export type SqlValue = string | number | bigint | null;

export interface SqlRows {
  readonly columns: readonly string[];
  readonly rows: SqlValue[][];
}

export const sqlTimedOut = (timeoutMs: number): LedgerError =>
  new LedgerError(
    "TOO_LARGE",
    `The statement was stopped after ${timeoutMs / 1000} s. Narrow it, or allow it more time with --timeout.`,
    "statement",
  );

/**
 * The read models. Several processes may share them. Each call stands alone and sees one snapshot; a caller learns
 * from `progress` whether they were reset meanwhile.
 */
export interface Projections {
  progress(): Promise<Progress>;
  /**
   * Saves the threads that the events after the first `from` touched, as they stood at `to` or later, and moves the progress,
   * all or nothing. It does nothing unless the generation is `to`'s and `from <= events < to.events`, so that a slow
   * subscriber cannot bring back text whose erasure they have taken in. It resolves to whether it took the step.
   * New threads get ordinals in the order given. A thread that they hold with as many events or more is left alone.
   */
  advance(from: number, to: Progress, threads: readonly IndexedThread[]): Promise<boolean>;
  list(query: Query, window: Window): Promise<Listed[]>;
  totals(query: Query): Promise<Totals>;
  /** The rows that they hold for any of these threads, in any order, exactly as they were saved. */
  held(threadIds: readonly string[]): Promise<ThreadRows[]>;
  /**
   * One statement that only reads the documented tables, on one snapshot; anything else is `INVALID_INPUT`. Rows come
   * in bounded batches, and there is always a last one. After `timeoutMs` of its own work it is `TOO_LARGE`.
   */
  sql(statement: string, parameters: readonly SqlValue[], timeoutMs: number): AsyncIterable<SqlRows>;
  reset(): Promise<void>;
  /** Called after a pass that at least doubled them. */
  compact?(): Promise<void>;
  /** Whether words that were erased or reset away may still lie in their files. */
  needsPurge?(): Promise<boolean>;
  /** Removes those words. False if a reader prevented it for `waitMs`. */
  purge?(waitMs: number): Promise<boolean>;
  /** What `held` cannot show: threads whose index entries are wrong, and `null` if the tables were altered. */
  selfCheck?(): Promise<(string | null)[]>;
  close(): Promise<void>;
}
