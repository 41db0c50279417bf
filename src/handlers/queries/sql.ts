import { refuse } from "../../domain/errors.js";
import type { SqlRows, SqlValue } from "../../stores/projections.js";
import { queryProjections } from "../projections.js";
import type { OnProgress, Storage } from "../storage.js";

export type SqlRow = Record<string, SqlValue>;

const USUAL_SECONDS = 60;
/** The longest that a timer can wait. */
const MOST_MS = 2 ** 31 - 1;

/** A name that repeats gets a number. */
function distinct(names: readonly string[]): string[] {
  const taken = new Set<string>();
  for (const name of names) {
    let free = name;
    for (let count = 2; taken.has(free) || (free !== name && names.includes(free)); count++) free = `${name}_${count}`;
    taken.add(free);
  }
  return [...taken];
}

/** Runs one query on a read-only snapshot of the projections that holds everything acknowledged before now. */
export async function* querySql(
  storage: Storage,
  statement: string,
  parameters: readonly SqlValue[],
  seconds = USUAL_SECONDS,
  onProgress?: OnProgress,
): AsyncGenerator<SqlRows> {
  if (!(seconds > 0)) refuse("INVALID_USAGE", "The timeout must be a number of seconds above 0.", "timeout");
  let batches: AsyncIterator<SqlRows> | undefined;
  try {
    let next = await queryProjections(
      storage,
      async (projections) => {
        await batches?.return?.();
        batches = projections.sql(statement, parameters, Math.min(seconds * 1000, MOST_MS))[Symbol.asyncIterator]();
        return batches.next();
      },
      onProgress,
    );
    for (; batches && !next.done; next = await batches.next())
      yield { columns: distinct(next.value.columns), rows: next.value.rows };
  } finally {
    await batches?.return?.();
  }
}

export const asObjects = ({ columns, rows }: SqlRows): SqlRow[] =>
  rows.map((row) => Object.fromEntries(columns.map((name, place) => [name, row[place] ?? null])));
