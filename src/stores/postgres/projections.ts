import { hash } from "node:crypto";
import { type LedgerError, refuse } from "../../domain/errors.js";
import { PROJECTIONS_VERSION, type ThreadRows } from "../../projections/rows.js";
import type { Progress, Projections } from "../projections.js";
import { createSchema, type Database, isMissing } from "./connection.js";
import { CREATE_SCHEMA, CREATE_VIEWS, DROP_SCHEMA, PERIOD, VIEWS } from "./projection-schema.js";
import { indexedWords, list, totals } from "./search.js";
import { runStatement } from "./statement.js";

const LAYOUT = hash("sha256", `${PROJECTIONS_VERSION} ${CREATE_SCHEMA}`);
const START = `INSERT INTO council_projections.progress VALUES (${PROJECTIONS_VERSION}, '${LAYOUT}');`;
/** Everyone else queues behind a reset that waits for an auditor's open transaction, so it does not wait long. */
const BRIEF_WAIT = "SET LOCAL lock_timeout = '10s';";

/** Each plain field of a thread's rows, with its column and that column's type. */
const CELLS = Object.entries({
  threadId: ["thread_id", "text"],
  events: ["events", "int"],
  convenedAt: ["convened_at", "text"],
  closedAt: ["closed_at", "text"],
  ruleBy: ["rule_by", "text"],
  usd: ["usd", "float8"],
  runId: ["run_id", "text"],
  parent: ["parent", "text"],
  summary: ["summary", "text"],
  details: ["details", "text"],
  turns: ["turns", "text"],
  labels: ["labels", "text[]"],
} satisfies Record<keyof ThreadRows, [string, string]>);
const FIELDS = CELLS.map(([field]) => field as keyof ThreadRows);
const COLUMNS = CELLS.map(([, [column]]) => column);

// The lock on the progress row orders the servers, and its condition is checked again after any wait for that lock.
const ADVANCE = `
  WITH moved AS (
    UPDATE council_projections.progress SET events = $3, position = $4, hash = $5
    WHERE generation = $1 AND events >= $2 AND events < $3 RETURNING 1
  ), saved AS (
    INSERT INTO council_projections.thread_rows AS held (${COLUMNS}, words)
    SELECT ${FIELDS.map((field) => `"${field}"`)}, string_to_array(words, ' ')
    FROM json_to_recordset($6) AS given (${CELLS.map(([field, [, type]]) => `"${field}" ${type}`)}, words text)
    WHERE EXISTS (SELECT FROM moved)
    ON CONFLICT (thread_id) DO UPDATE SET ${[...COLUMNS.slice(1), "words"].map((name) => `${name} = excluded.${name}`)}
    WHERE held.events < excluded.events RETURNING ordinal, convened_at
  ), widened AS (
    INSERT INTO council_projections.periods AS known
    SELECT ordinal / ${PERIOD}, min(convened_at), max(convened_at) FROM saved GROUP BY 1
    ON CONFLICT (period) DO UPDATE
    SET earliest = least(known.earliest, excluded.earliest), latest = greatest(known.latest, excluded.latest)
  )
  SELECT FROM moved`;

const BADLY_INDEXED = `
  SELECT thread_id FROM council_projections.thread_rows LEFT JOIN council_projections.periods ON period = ordinal / ${PERIOD}
  WHERE (convened_at BETWEEN earliest AND latest) IS NOT true OR (summary_json -> 'erased' = 'true' AND words <> '{}')`;

const isDamage = (error: LedgerError): boolean => error.code === "STORE_DAMAGED";

/** PostgreSQL rewrites a view's text, so each is compared with a temporary one that is made as it should be. */
async function viewsHold({ session, fault }: Database): Promise<boolean> {
  const client = await session();
  try {
    await client.query("BEGIN");
    for (const [name, query] of Object.entries(VIEWS)) {
      await client.query(`CREATE TEMPORARY VIEW ${name} AS ${query}`);
      const same = `SELECT WHERE pg_get_viewdef('pg_temp.${name}'::regclass) = pg_get_viewdef(to_regclass('council.${name}'))`;
      if ((await client.query(same)).rowCount === 0) return false;
    }
    return true;
  } catch (error) {
    throw fault(error);
  } finally {
    client.release(true);
  }
}

export async function openProjections(db: Database): Promise<Projections> {
  const { query, name } = db;
  const replaceSchema = () => query(BRIEF_WAIT + DROP_SCHEMA + CREATE_SCHEMA + START);

  /** Also makes their tables, where those are missing or are an older version's. */
  async function progress(): Promise<Progress> {
    type Row = [number, string, string, string, string | null, string];
    const sql = "SELECT version, layout, generation, events, position, hash FROM council_projections.progress";
    const read = async (): Promise<Row | undefined> => (await query<Row>(sql))[0];
    let row = await read().catch(async (error: unknown) => {
      if (!isMissing(error)) throw error;
      await createSchema(db, CREATE_SCHEMA + START);
      return read().catch(() => undefined);
    });
    if (row && row[0] > PROJECTIONS_VERSION)
      refuse("STORE_UNAVAILABLE", `A newer version has built the projections in ${name}. Upgrade council-ledger.`);
    if (row?.[1] !== LAYOUT) row = await replaceSchema().then(read);
    const [, , generation, events, position, hash] = row as Row;
    return { generation, events: Number(events), cursor: position === null ? undefined : { position, hash } };
  }

  /** Damage must not stand in the way of the reset that mends it. */
  const prepare = () => progress().catch((error) => (isDamage(error) ? undefined : Promise.reject(error)));

  await prepare();
  return {
    progress,
    async advance(from, { generation, events, cursor }, threads) {
      const rows = threads.map(({ words, turns, ...cells }) => ({
        ...cells,
        turns: JSON.stringify(turns),
        words: indexedWords(words),
      }));
      const values = [generation, from, events, cursor?.position, cursor?.hash, JSON.stringify(rows)];
      return (await query(ADVANCE, values)).length === 1;
    },
    list: (filter, window) => list(db, filter, window),
    totals: (filter) => totals(db, filter),
    async held(threadIds) {
      const sql = `SELECT ${COLUMNS} FROM council_projections.thread_rows WHERE thread_id = ANY ($1)`;
      return (await query(sql, [threadIds])).map((cells) => {
        const rows = Object.fromEntries(FIELDS.map((field, at) => [field, cells[at]]));
        return { ...rows, turns: JSON.parse(rows.turns as string) } as ThreadRows;
      });
    },
    sql: (statement, parameters, timeoutMs) => runStatement(db, statement, parameters, timeoutMs),
    async reset() {
      await prepare();
      const tables = ["progress", "thread_rows", "periods"].map((table) => `council_projections.${table}`);
      await query(`${BRIEF_WAIT} TRUNCATE ${tables} RESTART IDENTITY; ${CREATE_VIEWS} ${START}`).catch((error) => {
        if (!isDamage(error)) throw error;
        return replaceSchema();
      });
    },
    // Autovacuum would do the same, but later, so a failure does not matter.
    compact: async () =>
      void (await query("VACUUM (ANALYZE, SKIP_LOCKED) council_projections.thread_rows").catch(() => {})),
    selfCheck: async () => [...(await query<[string]>(BADLY_INDEXED)).flat(), ...((await viewsHold(db)) ? [] : [null])],
    close: async () => {},
  };
}
