import type { SealedEvent } from "../../integrity/seal.js";
import { guarded } from "../sqlite/connection.js";
import type { NewEvent } from "../store.js";
import { openScratch, type Room, SCRATCH_NAME } from "./database.js";

export interface StagedEvent extends NewEvent {
  /** Where it stood in the backup. */
  readonly line: number;
}

/** A backup, held aside until all of it has been checked. */
export interface Staging extends Disposable {
  add(event: SealedEvent, line: number, erases: boolean): void;
  /** In order, from the one with this index on. An erased thread's events come without text. */
  from(index: number): IterableIterator<StagedEvent>;
  thread(threadId: string): StagedEvent[];
}

const TABLES = `
  CREATE TABLE events (line, threadId, seq, hash, erases, record, salt, text);
  CREATE TABLE erased (threadId PRIMARY KEY) WITHOUT ROWID`;

const SELECT = "SELECT e.*, threadId IN erased AS erased FROM events e";

type Row = Omit<StagedEvent, "erases" | "salt" | "text"> & {
  erases: number;
  erased: number;
  salt: string | null;
  text: string | null;
};

const staged = ({ erases, erased, salt, text, ...event }: Row): StagedEvent => ({
  ...event,
  erases: erases === 1,
  salt: erased ? undefined : (salt ?? undefined),
  text: erased ? undefined : (text ?? undefined),
});

export function openStaging(room: Room): Staging {
  const db = guarded(SCRATCH_NAME, () => openScratch(room, TABLES));
  const addEvent = db.prepare("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  const addErased = db.prepare("INSERT OR IGNORE INTO erased VALUES (?)");
  return {
    add: ({ threadId, seq, hash, record, salt, text }, line, erases) =>
      guarded(SCRATCH_NAME, () => {
        addEvent.run(line, threadId, seq, hash, Number(erases), record, salt, text);
        if (erases) addErased.run(threadId);
      }),
    *from(index) {
      for (const row of db.prepare<[number], Row>(`${SELECT} WHERE e.rowid > ? ORDER BY e.rowid`).iterate(index))
        yield staged(row);
    },
    thread: (threadId) =>
      db.prepare<[string], Row>(`${SELECT} WHERE threadId = ? ORDER BY e.rowid`).all(threadId).map(staged),
    [Symbol.dispose]: db[Symbol.dispose],
  };
}
