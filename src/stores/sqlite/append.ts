import type { Append } from "../store.js";
import type { Connection } from "./connection.js";

/** One transaction, and so one sync of the disk, for all the threads in a batch. */
export function appender(db: Connection): (append: Append) => Set<string> {
  const findThread = db
    .prepare<[string], [key: number, length: number]>(
      "SELECT key, coalesce((SELECT max(seq) + 1 FROM events WHERE thread = key), 0) FROM threads WHERE id = ?",
    )
    .raw();
  const addThread = db.prepare("INSERT INTO threads (id) VALUES (?)");
  const addEvent = db.prepare("INSERT INTO events (thread, seq, hash, record) VALUES (?, ?, ?, ?)");
  // As bytes, since Node encodes text beyond ASCII twice as fast as the driver does.
  const addText = db.prepare("INSERT INTO texts (position, salt, data) VALUES (?, ?, CAST(? AS TEXT))");
  const addErasure = db.prepare("INSERT OR IGNORE INTO pending_erasures (thread_id) VALUES (?)");

  const write = db.transaction(({ expected, events }: Append): Set<string> => {
    const stale = new Set<string>();
    const keys = new Map<string, number | bigint>();
    for (const [threadId, length] of expected) {
      const found = findThread.get(threadId);
      if ((found?.[1] ?? 0) !== length) stale.add(threadId);
      else if (found) keys.set(threadId, found[0]);
    }
    for (const { threadId, seq, hash, record, salt, text, erases } of events) {
      if (stale.has(threadId)) continue;
      let key = keys.get(threadId);
      if (key === undefined) {
        key = addThread.run(threadId).lastInsertRowid;
        keys.set(threadId, key);
      }
      const position = addEvent.run(key, seq, hash, record).lastInsertRowid;
      if (text !== undefined) addText.run(position, salt, Buffer.from(text));
      if (erases) addErasure.run(threadId);
    }
    return stale;
  });

  // A batch that only checks lengths takes no write lock.
  return (append) => (append.events.length > 0 ? write.immediate(append) : write.deferred(append));
}
