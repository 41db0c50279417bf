import { randomUUID } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { codeOf, refuse } from "../../../domain/errors.js";
import { PROJECTIONS_VERSION } from "../../../projections/rows.js";
import { type Connection, connect, createPrivately, headerOf, NO_FILE, secureDeletes, useWal } from "../connection.js";
import { TABLES } from "./tables.js";

/** "CNCV", by which the projections are told from any other database that has their name. */
const APPLICATION_ID = 0x434e4356;
const JOURNALS = ["-wal", "-shm"];

export const isDamage = (error: unknown): boolean => /NOTADB|CORRUPT/.test(codeOf(error));

/** Empties the projections and starts a new generation, unless `isDue` says under the lock that it need not. */
export function layOut(db: Connection, isDue = (): boolean => true): void {
  // Virtual tables go first, since they take their own shadow tables with them.
  const objects = db.prepare<[], { type: string; name: string }>(
    "SELECT type, name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' ORDER BY rootpage",
  );
  const start = db.transaction(() => {
    if (!isDue()) return;
    const dropped = objects.all();
    for (const { type, name } of dropped) db.exec(`DROP ${type} IF EXISTS "${name.replaceAll('"', '""')}"`);
    db.exec(`${TABLES} PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${PROJECTIONS_VERSION};`);
    db.prepare("INSERT INTO progress (generation, events) VALUES (?, 0)").run(randomUUID());
    if (dropped.length > 0) db.exec("INSERT INTO unpurged (rewrite) VALUES (1)");
  });
  // Rewriting the emptied file is far quicker than overwriting each of its pages.
  db.pragma("secure_delete = OFF");
  try {
    start.immediate();
  } finally {
    secureDeletes(db);
  }
}

function isOutdated(db: Connection, path: string): boolean {
  const [application, version, objects] = headerOf(db);
  if (application === APPLICATION_ID) return version !== PROJECTIONS_VERSION;
  return (
    objects === 0 ||
    refuse("STORE_UNAVAILABLE", `This ledger's projections belong in ${path}, but that is another database. Move it.`)
  );
}

export function openFile(path: string): Connection {
  if (path !== NO_FILE) {
    // Journals that have outlived their file would be taken for the new one's.
    if (existsSync(`${path}-shm`) && !existsSync(path))
      for (const suffix of JOURNALS) rmSync(path + suffix, { force: true });
    createPrivately(path);
  }
  const db = connect(path);
  try {
    // Smaller pages leave much room unused, and larger ones make an erasure write more.
    db.pragma("page_size = 8192");
    const outdated = isOutdated(db, path);
    useWal(db);
    // What a power cut loses here is read from the log again.
    db.exec("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 33554432");
    secureDeletes(db);
    if (outdated) layOut(db, () => isOutdated(db, path));
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

export function replaceFile(path: string): Connection {
  if (path !== NO_FILE) for (const suffix of [...JOURNALS, ""]) rmSync(path + suffix, { force: true });
  return openFile(path);
}
