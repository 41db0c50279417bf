/** Raise it with any change to the tables or to what is put in them. A file of another version is built again. */
export const VIEWS_VERSION = 6;

/** How many threads, in the order in which they began, share a row of `periods`. */
export const PERIOD_THREADS = 128;

const from = (document: "summary" | "details", path: string): string => `t.${document} ->> '$.${path}'`;

/** The record's sum starts at 0, which is a count only where some turn reported it. */
const tokenSum = (column: string, place: number): string =>
  `coalesce(nullif(${from("details", `tokens[${place}]`)}, 0), (SELECT max(${column}) FROM turn_rows WHERE ordinal = t.ordinal))`;

/** What `council sql` can see: each projection's columns, and where its rows come from. */
export const PROJECTIONS: Readonly<Record<string, { columns: Record<string, string>; source: string }>> = {
  threads: {
    columns: {
      thread_id: "t.thread_id",
      protocol: from("summary", "protocol"),
      question: from("summary", "question"),
      action: from("details", "action"),
      risk_tier: from("summary", "riskTier"),
      run_id: "t.run_id",
      convened_at: "t.convened_at",
      closed_at: from("summary", "closedAt"),
      status: from("summary", "status"),
      rounds: from("details", "rounds"),
      convergence: from("details", "convergence"),
      decision: from("summary", "decision"),
      confidence: `iif(json_type(t.summary, '$.confidence') = 'object', NULL, ${from("summary", "confidence")})`,
      confidence_level: from("summary", "confidence.level"),
      gate: from("summary", "gate.action"),
      gate_reasons: from("summary", "gate.reasons"),
      notes: from("details", "notes"),
      dissenters: from("summary", "dissenters"),
      dissent: "json_array_length(t.summary, '$.dissenters')",
      skip_reason: from("details", "skipReason"),
      awaiting_ruling: from("summary", "awaitingRuling"),
      clearance: from("summary", "clearance"),
      cleared_decision: from("summary", "clearedDecision"),
      ruling: from("details", "ruling.verdict"),
      ruling_reason: from("details", "ruling.reason"),
      ruled_by: from("details", "ruling.by"),
      ruled_at: from("details", "ruling.at"),
      outcome: from("details", "outcome"),
      correct: from("details", "correct"),
      input_tokens: tokenSum("input_tokens", 0),
      output_tokens: tokenSum("output_tokens", 1),
      thinking_tokens: tokenSum("thinking_tokens", 2),
      unknown_turns: from("details", "tokens[3]"),
      origin: from("details", "origin"),
      parent: "t.parent",
      erased: from("summary", "erased"),
      events: "t.events",
    },
    source: "thread_rows t",
  },
  turns: {
    columns: {
      thread_id: "t.thread_id",
      seq: "u.seq",
      type: "u.type",
      member: "u.member",
      model: "u.model",
      round: "u.round",
      stage: "u.stage",
      at: "u.at",
      answer: "u.answer",
      rationale: `iif(u.carried_from IS NULL, u.rationale,
        (SELECT rationale FROM turn_rows WHERE ordinal = u.ordinal AND seq = u.carried_from))`,
      confidence: "u.confidence",
      position: "u.position",
      input_tokens: "u.input_tokens",
      output_tokens: "u.output_tokens",
      thinking_tokens: "u.thinking_tokens",
    },
    source: "thread_rows t JOIN turn_rows u USING (ordinal)",
  },
  members: {
    columns: {
      thread_id: "t.thread_id",
      member: "t.summary -> '$.members' ->> seat.key",
      model: "seat.value ->> 0",
      dissented: "seat.value ->> 1",
      skip_reason: "seat.value ->> 2",
    },
    source: "thread_rows t, json_each(t.details, '$.seats') seat",
  },
  tags: {
    columns: { thread_id: "t.thread_id", key: "tag.key", value: "tag.value" },
    source: "thread_rows t, json_each(t.summary, '$.tags') tag",
  },
};

const projectionViews = Object.entries(PROJECTIONS).map(
  ([name, { columns, source }]) =>
    `CREATE VIEW ${name} (${Object.keys(columns)}) AS SELECT ${Object.values(columns)} FROM ${source};`,
);

// `unscrubbed` has a row from the moment that an erasure is taken in until no file holds the erased words.
// A rationale that a turn carries over is kept as the `seq` of the turn that gave it.
// `search` keeps no text and no positions, only which thread has which word.
export const VIEW_TABLES = `
  CREATE TABLE progress (generation TEXT NOT NULL, events INTEGER NOT NULL, position TEXT, hash TEXT);
  CREATE TABLE unscrubbed (erasure INTEGER PRIMARY KEY AUTOINCREMENT);
  CREATE TABLE thread_rows (
    ordinal INTEGER PRIMARY KEY, thread_id TEXT NOT NULL UNIQUE, events INTEGER NOT NULL, convened_at TEXT NOT NULL,
    run_id TEXT, parent TEXT, details TEXT NOT NULL, summary TEXT NOT NULL
  );
  CREATE INDEX threads_by_run ON thread_rows (run_id) WHERE run_id IS NOT NULL;
  CREATE INDEX threads_by_parent ON thread_rows (parent) WHERE parent IS NOT NULL;
  CREATE TABLE turn_rows (
    ordinal INTEGER NOT NULL, seq INTEGER NOT NULL, type TEXT, member TEXT, model TEXT, round INTEGER, stage TEXT, at TEXT,
    answer TEXT, rationale TEXT, confidence REAL, position INTEGER, input_tokens INTEGER, output_tokens INTEGER,
    thinking_tokens INTEGER, carried_from INTEGER
  );
  CREATE INDEX turns_by_thread ON turn_rows (ordinal, seq);
  CREATE TABLE periods (period INTEGER PRIMARY KEY, earliest TEXT NOT NULL, latest TEXT NOT NULL);
  CREATE VIRTUAL TABLE search USING fts5 (terms, tokenize = ascii, detail = none, content = '', contentless_delete = 1);
  INSERT INTO search (search, rank) VALUES ('hashsize', 16777216), ('automerge', 8);
  ${projectionViews.join("\n")}
`;
