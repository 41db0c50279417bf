import { existsSync, statSync } from "node:fs";
import { refuse } from "../../domain/errors.js";
import { NoLedgerError, type Presence } from "../store.js";
import { type Connection, connect, createPrivately, useWal } from "./connection.js";

const FORMAT = 1;
/** "CNCL", by which a ledger is told from other SQLite files. */
const APPLICATION_ID = 0x434e434c;

// Events refer to their thread by an ascending number, so that new rows land together whatever the ids look like.
const TABLES = `
  CREATE TABLE threads (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE);
  CREATE TABLE events (
    position INTEGER PRIMARY KEY, thread INTEGER NOT NULL, seq INTEGER NOT NULL, hash TEXT NOT NULL, record TEXT NOT NULL
  );
  CREATE UNIQUE INDEX events_by_thread ON events (thread, seq);
  CREATE TABLE texts (position INTEGER PRIMARY KEY, salt TEXT NOT NULL, data TEXT NOT NULL);
  CREATE TABLE pending_erasures (thread_id TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE registers (name TEXT PRIMARY KEY, revision INTEGER NOT NULL, value TEXT NOT NULL) WITHOUT ROWID;
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT};
`;

/** Whether the file is still blank. It refuses any file that this version must not touch. */
function isBlank(db: Connection, path: string): boolean {
  const [application, format, objects] = db
    .prepare<[], [number, number, number]>(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version",
    )
    .raw()
    .get() as [number, number, number];
  if (application === 0 && format === 0 && objects === 0) return true;
  if (application !== APPLICATION_ID) {
    refuse(
      "STORE_UNAVAILABLE",
      `Cannot use ${path}: it is another program's database, not a ledger. Name another file with --store.`,
    );
  }
  if (format > FORMAT) {
    refuse(
      "STORE_UNAVAILABLE",
      `${path} has store format ${format}, newer than the format ${FORMAT} that this version reads. Upgrade council-ledger.`,
    );
  }
  return false;
}

export function openLedgerFile(path: string, presence: Presence): Connection {
  const inMemory = path === ":memory:";
  if (!inMemory && !existsSync(path)) {
    if (presence === "existing") throw new NoLedgerError(path);
    createPrivately(path);
  }
  // SQLite takes a file of one byte for an empty one, and would overwrite it.
  if (!inMemory && statSync(path).size === 1)
    throw Object.assign(new Error("not a database"), { code: "SQLITE_NOTADB" });
  const db = connect(path);
  try {
    const blank = isBlank(db, path);
    if (blank && presence === "existing" && !inMemory) throw new NoLedgerError(path);
    useWal(db);
    // An acknowledged command survives a power cut. macOS needs `fullfsync` for that.
    db.exec("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON");
    // Another process may have laid the tables out since the first look.
    if (blank) db.transaction(() => isBlank(db, path) && db.exec(TABLES)).immediate();
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}
