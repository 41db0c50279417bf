import { type Connection, Database } from "../sqlite/connection.js";

/** Where a long job keeps what will not fit in flat memory. A ledger in memory writes no file, not even for this. */
export type Room = "disk" | "memory";

export type Scratch = Connection & Disposable;

export const SCRATCH_NAME = "the temporary folder (SQLITE_TMPDIR, else TMPDIR)";

/** A private database. SQLite unlinks its file on opening it, so that not even a kill leaves text behind. */
export function openScratch(room: Room, tables: string): Scratch {
  const db = new Database(room === "disk" ? "" : ":memory:");
  db.exec(`PRAGMA cache_size = -8000; ${tables}; BEGIN`);
  return Object.assign(db, { [Symbol.dispose]: () => void db.close() });
}
