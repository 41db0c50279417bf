import { memberColumns, tables, threadColumns, turnColumns } from "../../../projections/tables.js";

/** How many threads, in the order in which they began, share a row of `periods`. */
export const PERIOD_THREADS = 128;

export const THREAD_CELLS =
  "thread_id, events, convened_at, closed_at, rule_by, usd, run_id, parent, labels, details, summary".split(", ");
export const TURN_CELLS = [...Object.keys(turnColumns), "carried_from"];

const threadColumn = (path: string): string => `t.${path.replace(/\.(.+)/, " ->> '$.$1'")}`;
const RATIONALE = `iif(u.carried_from IS NULL, u.rationale,
  (SELECT rationale FROM turn_rows WHERE ordinal = u.ordinal AND seq = u.carried_from))`;

const selects: Readonly<Record<string, string>> = {
  threads: `${Object.values(threadColumns).map(([, path]) => threadColumn(path))} FROM thread_rows t`,
  turns: `t.thread_id, ${Object.keys(turnColumns).map((name) => (name === "rationale" ? RATIONALE : `u.${name}`))}
    FROM thread_rows t JOIN turn_rows u USING (ordinal)`,
  members: `t.thread_id, ${Object.keys(memberColumns).map((_, place) => `seat.value ->> ${place}`)}
    FROM thread_rows t, json_each(t.details, '$.seats') seat`,
  tags: "t.thread_id, tag.key, tag.value FROM thread_rows t, json_each(t.summary, '$.tags') tag",
};

const views = Object.entries(tables).map(
  ([name, columns]) => `CREATE VIEW ${name} (${columns}) AS SELECT ${selects[name]} WHERE t.ordinal NOT NULL;`,
);

// Rows with text are only ever appended or blanked, and no index holds text: see `secureDeletes`.
// An erasure rewrites a leaf of the search index for each of its words, so the leaves (`pgsz`) are small.
// `unpurged` has a row for as long as a file may hold deleted words, with `rewrite` if they were not overwritten.
export const TABLES = `
  CREATE TABLE progress (generation TEXT NOT NULL, events INTEGER NOT NULL, position TEXT, hash TEXT);
  CREATE TABLE unpurged (mark INTEGER PRIMARY KEY AUTOINCREMENT, rewrite INTEGER NOT NULL);
  CREATE TABLE thread_rows (
    ordinal INTEGER, thread_id TEXT, events INTEGER, convened_at TEXT, closed_at TEXT, rule_by TEXT, usd REAL,
    run_id TEXT, parent TEXT, labels TEXT, details TEXT, summary TEXT
  );
  CREATE UNIQUE INDEX threads_in_order ON thread_rows (ordinal) WHERE ordinal NOT NULL;
  CREATE UNIQUE INDEX threads_by_id ON thread_rows (thread_id) WHERE thread_id NOT NULL;
  CREATE INDEX threads_by_run ON thread_rows (run_id) WHERE run_id NOT NULL;
  CREATE INDEX threads_by_parent ON thread_rows (parent) WHERE parent NOT NULL;
  CREATE INDEX threads_by_deadline ON thread_rows (rule_by) WHERE rule_by NOT NULL;
  CREATE TABLE turn_rows (
    ordinal INTEGER, ${Object.entries(turnColumns).map(([name, type]) => `${name} ${type}`)}, carried_from INTEGER
  );
  CREATE INDEX turns_by_thread ON turn_rows (ordinal, seq) WHERE ordinal NOT NULL;
  CREATE TABLE term_rows (ordinal INTEGER, terms TEXT);
  CREATE INDEX terms_by_thread ON term_rows (ordinal) WHERE ordinal NOT NULL;
  CREATE TABLE periods (period INTEGER PRIMARY KEY, earliest TEXT NOT NULL, latest TEXT NOT NULL);
  CREATE VIRTUAL TABLE search USING fts5 (terms, tokenize = ascii, detail = none, content = '', columnsize = 0);
  INSERT INTO search (search, rank) VALUES ('hashsize', 16777216), ('automerge', 8), ('pgsz', 1000);
  ${views.join("\n")}
`;

export const labelsIn = (cell: string): string[] => (cell ? cell.split("\n") : []);
