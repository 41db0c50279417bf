import { randomUUID } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { refuse } from "../../domain/errors.js";
import { type Connection, codeOf, connect, createPrivately, useWal } from "../sqlite/connection.js";
import { VIEW_TABLES, VIEWS_VERSION } from "./tables.js";

export const NO_FILE = ":memory:";
/** "CNCV", by which views are told from any other database that has their name. */
const APPLICATION_ID = 0x434e4356;
const JOURNALS = ["-wal", "-shm"];

export const viewsPath = (filePrefix: string | undefined): string =>
  filePrefix === undefined ? NO_FILE : `${filePrefix}-views`;

export const anyFileAt = (path: string): boolean => ["", ...JOURNALS].some((suffix) => existsSync(path + suffix));

export const isDamage = (error: unknown): boolean => /NOTADB|CORRUPT/.test(codeOf(error));
export const isForbidden = (error: unknown): boolean => /READONLY|CANTOPEN|EACCES|EPERM|EROFS/.test(codeOf(error));
export const isBusy = (error: unknown): boolean => codeOf(error).startsWith("SQLITE_BUSY");

/** Empties the views, and starts a new generation. */
export function layOut(db: Connection): void {
  // Virtual tables go first, since they take their own shadow tables with them.
  const objects = db
    .prepare<[], { type: string; name: string }>(
      "SELECT type, name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' ORDER BY rootpage",
    )
    .all();
  for (const { type, name } of objects) db.exec(`DROP ${type} IF EXISTS "${name.replaceAll('"', '""')}"`);
  db.exec(`${VIEW_TABLES} PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${VIEWS_VERSION};`);
  db.prepare("INSERT INTO progress (generation, events) VALUES (?, 0)").run(randomUUID());
}

function isOutdated(db: Connection, path: string): boolean {
  const [application, version, objects] = db
    .prepare(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version",
    )
    .raw()
    .get() as number[];
  if (application === APPLICATION_ID) return version !== VIEWS_VERSION;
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
    // Turns are a few kilobytes each, and would leave much of a small page empty.
    db.pragma("page_size = 16384");
    const outdated = isOutdated(db, path);
    useWal(db);
    // What a power cut loses here is read from the log again.
    db.exec("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 33554432");
    if (outdated) db.transaction(() => isOutdated(db, path) && layOut(db)).immediate();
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
