/** Raise it with any change below. Views are derived, so a file of another version is simply built again. */
export const VIEWS_VERSION = 1;

export const VIEW_TABLES = `
  CREATE TABLE progress (generation TEXT NOT NULL, position TEXT, hash TEXT);
  CREATE TABLE threads (
    ordinal INTEGER PRIMARY KEY,
    thread_id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    gate TEXT,
    awaiting_ruling INTEGER NOT NULL,
    risk_tier TEXT,
    run_id TEXT,
    convened_at TEXT NOT NULL,
    question TEXT,
    events INTEGER NOT NULL,
    summary TEXT NOT NULL
  );
  CREATE INDEX threads_by_status ON threads (status);
  CREATE INDEX threads_by_gate ON threads (gate);
  CREATE INDEX threads_by_awaiting ON threads (awaiting_ruling);
  CREATE INDEX threads_by_run ON threads (run_id) WHERE run_id IS NOT NULL;
  CREATE TABLE thread_tags (key TEXT NOT NULL, value TEXT NOT NULL, ordinal INTEGER NOT NULL, PRIMARY KEY (key, value, ordinal)) WITHOUT ROWID;
  CREATE TABLE thread_members (name TEXT NOT NULL, ordinal INTEGER NOT NULL, PRIMARY KEY (name, ordinal)) WITHOUT ROWID;
`;
