import { guarded } from "../sqlite/connection.js";
import { openScratch } from "./database.js";

/** Output that has to wait for its turn. It spills into a nameless temporary file once it outgrows a few megabytes. */
export interface Spool extends Disposable {
  add(part: string, text: string): void;
  /** What was added to one part, in order. */
  read(part: string): Iterable<string>;
}

export function openSpool(): Spool {
  const db = openScratch("disk", "CREATE TABLE spool (part TEXT, text TEXT); CREATE INDEX by_part ON spool (part)");
  const add = db.prepare("INSERT INTO spool VALUES (?, ?)");
  return {
    add: (part, text) => void guarded("a temporary file", () => add.run(part, text)),
    read: (part) =>
      db.prepare<[string], string>("SELECT text FROM spool WHERE part = ? ORDER BY rowid").pluck().iterate(part),
    [Symbol.dispose]: db[Symbol.dispose],
  };
}
