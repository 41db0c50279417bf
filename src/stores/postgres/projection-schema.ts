import { type ColumnType, memberColumns, threadColumns, turnColumns } from "../../projections/tables.js";

/** How many ordinals share a row of `periods`. */
export const PERIOD = 256;

const sqlTypes: Record<ColumnType, string> = {
  text: "text",
  integer: "bigint",
  real: "float8",
  boolean: "boolean",
  json: "jsonb",
};

/** jsonb cannot hold U+0000 or half a surrogate pair, and one member's text must not break a view, so those become U+FFFD. */
const asJsonb = (text: string): string =>
  String.raw`regexp_replace(replace(${text}, E'\\\\', E'\\u005c'), E'\\\\u(0000|d[89a-f]..)', E'\\\\ufffd', 'g')::jsonb`;

function threadColumn([type, path]: readonly [ColumnType, string]): string {
  const [cell, ...keys] = path.split(".");
  return `(t.${cell}${keys.length > 0 ? `_json #>> '{${keys}}'` : ""})::${sqlTypes[type]}`;
}

const cellsOf = (columns: Readonly<Record<string, ColumnType>>): Record<string, string> =>
  Object.fromEntries(Object.entries(columns).map(([name, type], at) => [name, `(cells ->> ${at})::${sqlTypes[type]}`]));

function select(columns: Readonly<Record<string, string>>, joined = ""): string {
  const list = Object.entries({ thread_id: "t.thread_id", ...columns }).map(([name, value]) => `${value} AS "${name}"`);
  return `SELECT ${list.join(", ")} FROM council_projections.thread_rows t ${joined}`;
}

const turnCells = cellsOf(turnColumns);
const turnNames = Object.keys(turnColumns);
const carriedRationale = `jsonb_path_query_first(parsed.turns,
  'strict $[*] ? (@[0] == $seq)[${turnNames.indexOf("rationale")}]',
  jsonb_build_object('seq', cells -> ${turnNames.length})) #>> '{}'`;

/** The documented tables, each as its view's query. */
export const VIEWS: Readonly<Record<string, string>> = {
  threads: select(Object.fromEntries(Object.entries(threadColumns).map(([name, from]) => [name, threadColumn(from)]))),
  turns: select(
    { ...turnCells, rationale: `coalesce(${turnCells.rationale}, ${carriedRationale})` },
    // OFFSET 0 keeps the planner from parsing the turns again for each use.
    `, LATERAL (SELECT ${asJsonb("t.turns")} AS turns OFFSET 0) parsed, jsonb_array_elements(parsed.turns) cells`,
  ),
  members: select(cellsOf(memberColumns), ", jsonb_array_elements(t.details_json -> 'seats') cells"),
  tags: select({ key: "tag.key", value: "tag.value" }, ", jsonb_each_text(t.summary_json -> 'tags') tag"),
};

/** Replacing a view keeps the rights on it, and the views that auditors have built on it. */
export const CREATE_VIEWS = Object.entries(VIEWS)
  .map(([name, query]) => `CREATE OR REPLACE VIEW council.${name} AS ${query};`)
  .join("\n");

/** Without CASCADE, so that nobody else's view is dropped with them. */
export const DROP_SCHEMA = `
  DROP VIEW IF EXISTS ${Object.keys(VIEWS).map((name) => `council.${name}`)};
  DROP SCHEMA IF EXISTS council_projections CASCADE;`;

const erasable = ["summary", "details", "turns", "words", "summary_json", "details_json"];

/** The default compression takes a fifth of the time to save a thread. A server that lacks lz4 keeps it. */
const QUICK_COMPRESSION = `DO $$ BEGIN
    EXECUTE 'ALTER TABLE council_projections.thread_rows ${erasable.map((column) => `ALTER ${column} SET COMPRESSION lz4`)}';
  EXCEPTION WHEN feature_not_supported OR syntax_error THEN END $$`;

// Statistics would keep samples of erased text.
export const CREATE_SCHEMA = `
  CREATE SCHEMA council_projections;
  CREATE SCHEMA IF NOT EXISTS council;
  CREATE TABLE council_projections.progress (
    version int NOT NULL, layout text NOT NULL, generation uuid NOT NULL DEFAULT gen_random_uuid(),
    events bigint NOT NULL DEFAULT 0, position text, hash text
  );
  CREATE TABLE council_projections.thread_rows (
    ordinal bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, thread_id text COLLATE "C" NOT NULL UNIQUE,
    events int NOT NULL, convened_at text COLLATE "C" NOT NULL, closed_at text COLLATE "C", rule_by text COLLATE "C",
    usd float8, run_id text, parent text, summary text NOT NULL, details text NOT NULL, turns text NOT NULL,
    labels text[] COLLATE "C" NOT NULL, words text[] COLLATE "C" NOT NULL,
    summary_json jsonb GENERATED ALWAYS AS (${asJsonb("summary")}) STORED,
    details_json jsonb GENERATED ALWAYS AS (${asJsonb("details")}) STORED
  );
  ALTER TABLE council_projections.thread_rows ${erasable.map((column) => `ALTER ${column} SET STATISTICS 0`)};
  ${QUICK_COMPRESSION};
  CREATE INDEX ON council_projections.thread_rows USING gin (labels, words);
  CREATE INDEX ON council_projections.thread_rows (closed_at, ordinal) WHERE closed_at IS NOT NULL;
  CREATE INDEX ON council_projections.thread_rows (rule_by) WHERE rule_by IS NOT NULL;
  CREATE TABLE council_projections.periods (
    period bigint PRIMARY KEY, earliest text COLLATE "C" NOT NULL, latest text COLLATE "C" NOT NULL
  );
  ${CREATE_VIEWS}`;
