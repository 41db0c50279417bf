import { existsSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { refuse } from "../../domain/errors.js";
import { checkFormat, FORMAT, NoLedgerError, type Presence } from "../store.js";
import {
  type Connection,
  connect,
  createPrivately,
  headerOf,
  NO_FILE,
  pause,
  secureDeletes,
  unlessLocked,
  useWal,
} from "./connection.js";
import { HAS_PARENT, PARENT } from "./erasure.js";

/** "CNCL", by which a ledger is told from other SQLite files. */
const APPLICATION_ID = 0x434e434c;

const UPGRADE_WAIT_MS = 2000;

const FORMAT_2 = `
  CREATE INDEX events_by_parent ON events (${PARENT}) WHERE ${HAS_PARENT};
  PRAGMA user_version = ${FORMAT};
`;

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
  ${FORMAT_2}
`;

/** The format, which is 0 while the file is blank. It refuses any file that this version must not touch. */
export function formatOf(db: Connection, path: string): number {
  const [application, format, objects] = headerOf(db);
  if (application === 0 && format === 0 && objects === 0) return 0;
  if (application !== APPLICATION_ID) {
    refuse(
      "STORE_UNAVAILABLE",
      `Cannot use ${path}: it is another program's database, not a ledger. Name another file with --store.`,
    );
  }
  checkFormat(path, format);
  return format;
}

/**
 * Format 1 left copies of text where an erasure in place would miss them, so the file is rewritten once. False while
 * another process has it open: an earlier version must not go on writing to it.
 */
function upgrade(db: Connection): boolean {
  db.pragma("locking_mode = EXCLUSIVE");
  if (!unlessLocked(db, () => db.exec("BEGIN EXCLUSIVE; COMMIT"))) return false;
  if (db.pragma("user_version", { simple: true }) !== FORMAT) db.exec(`VACUUM; BEGIN; ${FORMAT_2} COMMIT`);
  return true;
}

/** So that `git add .` stages neither the ledger nor its private key. */
function ignoreDefaultFolder(path: string): void {
  const folder = dirname(resolve(path));
  try {
    if (basename(folder) === ".council") writeFileSync(join(folder, ".gitignore"), "*\n", { flag: "wx" });
  } catch {
    // It is there already, or this user may only read.
  }
}

function openAsItIs(path: string, presence: Presence): Connection {
  const db = connect(path);
  try {
    const blank = formatOf(db, path) === 0;
    if (blank && presence === "existing" && !db.memory) throw new NoLedgerError(path);
    // A payload is a few kilobytes, and would leave much of a smaller page empty.
    if (blank) db.pragma("page_size = 8192");
    useWal(db);
    secureDeletes(db);
    // An acknowledged command survives a power cut. macOS needs `fullfsync` for that.
    db.exec("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON");
    // Another process may have laid the tables out since the first look.
    if (blank) db.transaction(() => formatOf(db, path) === 0 && db.exec(TABLES)).immediate();
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/** A reader leaves a ledger of an earlier format as it is. */
export function openLedgerFile(path: string, presence: Presence, toWrite: boolean): Connection {
  if (path === NO_FILE) return openAsItIs(path, presence);
  if (!existsSync(path)) {
    if (presence === "existing") throw new NoLedgerError(path);
    createPrivately(path);
  }
  ignoreDefaultFolder(path);
  // SQLite takes a file of one byte for an empty one, and would overwrite it.
  if (statSync(path).size === 1) throw Object.assign(new Error("not a database"), { code: "SQLITE_NOTADB" });
  for (const deadline = Date.now() + UPGRADE_WAIT_MS; ;) {
    const db = openAsItIs(path, presence);
    if (!toWrite || formatOf(db, path) === FORMAT) return db;
    try {
      if (upgrade(db)) continue;
    } finally {
      db.close();
    }
    if (Date.now() > deadline)
      refuse(
        "STORE_UNAVAILABLE",
        `${path} must be upgraded to store format ${FORMAT} before this version writes to it, and another process has it open. Stop that process, and try again.`,
      );
    // At random, so that two which upgrade at once do not keep meeting.
    pause(10 + Math.random() * 50);
  }
}
