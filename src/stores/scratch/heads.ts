import type { Statement } from "better-sqlite3";
import { type Connection, guarded } from "../sqlite/connection.js";
import { openScratch, type Room, SCRATCH_NAME } from "./database.js";

/** What a pass over the log has seen of one thread so far. */
export interface Head {
  seq: number;
  hash: string;
  /** The first event with no text and the first with some, or -1. */
  firstWithoutText: number;
  firstWithText: number;
  erased: 0 | 1;
}

export interface Heads extends Disposable {
  /** The head may be changed in place until the next call. */
  get(threadId: string): Head | undefined;
  add(threadId: string, head: Head): void;
  /** The threads that lack text though not erased, or have text though erased. */
  withWrongText(): Iterable<Head & { readonly threadId: string }>;
}

const MOST_IN_MEMORY = 4096;
const COLUMNS = "seq, hash, firstWithoutText, firstWithText, erased";

/** Every thread's head, in flat memory: those not seen lately move to a scratch database. */
export function openHeads(room: Room): Heads {
  const recent = new Map<string, Head>();
  let older: { db: Connection; find: Statement<[string], Head> } | undefined;

  function spill(): Connection {
    const db = older?.db ?? openScratch(room, `CREATE TABLE heads (threadId PRIMARY KEY, ${COLUMNS}) WITHOUT ROWID`);
    older ??= { db, find: db.prepare(`SELECT ${COLUMNS} FROM heads WHERE threadId = ?`) };
    const save = db.prepare("INSERT OR REPLACE INTO heads VALUES (?, ?, ?, ?, ?, ?)");
    for (const [threadId, { seq, hash, firstWithoutText, firstWithText, erased }] of recent)
      save.run(threadId, seq, hash, firstWithoutText, firstWithText, erased);
    recent.clear();
    return db;
  }

  function add(threadId: string, head: Head): void {
    if (recent.size >= MOST_IN_MEMORY) guarded(SCRATCH_NAME, spill);
    recent.set(threadId, head);
  }

  return {
    add,
    get(threadId) {
      const known = recent.get(threadId);
      if (known) return known;
      const found = older?.find.get(threadId);
      if (found) add(threadId, found);
      return found;
    },
    *withWrongText() {
      if (older) {
        yield* guarded(SCRATCH_NAME, spill)
          .prepare<[], Head & { threadId: string }>(
            "SELECT * FROM heads WHERE iif(erased, firstWithText, firstWithoutText) >= 0",
          )
          .iterate();
      }
      for (const [threadId, head] of recent)
        if ((head.erased ? head.firstWithText : head.firstWithoutText) >= 0) yield { threadId, ...head };
    },
    [Symbol.dispose]: () => void older?.db.close(),
  };
}
