import type { SealedEvent } from "../../integrity/seal.js";
import type { Connection } from "./connection.js";
import { appendable, type Entry, labelOf, type NewEntry, newEntry } from "./entries.js";
import type { Layout } from "./layout.js";

export interface Erasures {
  /** Called before these events are appended, so that no crash leaves an erasure that nobody knows to finish. */
  announce(events: readonly SealedEvent[]): Promise<void>;
  pending(): Promise<string[]>;
  destroy(threadIds: readonly string[]): Promise<void>;
  complete(threadIds: readonly string[]): Promise<void>;
  /** The threads whose text `$all` goes on showing until a scavenge, and which no scan may pass on. */
  destroyed(): Promise<ReadonlySet<string>>;
}

/** Keeps the state of every erasure in one stream, of which each process reads only what is new to it. */
export function trackErasures(connection: Connection, layout: Layout): Erasures {
  const announced = new Map<string, Set<Entry>>();
  const destroyed = new Set<string>();
  let known = 0;

  async function catchUp(): Promise<void> {
    for (const entry of await connection.read(layout.erasures, known)) {
      // Another call may have got further meanwhile.
      if (entry.revision < known) continue;
      known = Number(entry.revision) + 1;
      const threadId = labelOf(entry, "threadId");
      if (entry.type === "erasure-announced") announced.getOrInsert(threadId, new Set()).add(entry);
      else if (entry.type === "text-destroyed") destroyed.add(threadId);
      else if (entry.type === "erasure-completed") announced.delete(threadId);
    }
  }

  async function note(entries: readonly NewEntry[]): Promise<void> {
    // At any revision: a note that is written twice says no more than one.
    for (const some of appendable(entries)) await connection.append(layout.erasures, some, "any");
  }

  /** An announcement counts only once its event is stored. If another event took the place, it never will. */
  async function wasStored(threadId: string, announcements: Set<Entry>): Promise<boolean> {
    for (const announcement of announcements) {
      const [record] = await connection.read(layout.records + threadId, Number(labelOf(announcement, "seq")), 1);
      if (record && labelOf(record, "hash") === labelOf(announcement, "hash")) return true;
      if (record) announcements.delete(announcement);
    }
    return false;
  }

  return {
    announce: (events) =>
      note(
        events.map(({ threadId, seq, hash }) =>
          newEntry("erasure-announced", "", { threadId, seq: String(seq), hash }),
        ),
      ),
    async pending() {
      await catchUp();
      const found = await Promise.all(
        [...announced].map(async ([id, all]) => ((await wasStored(id, all)) ? [id] : [])),
      );
      return found.flat();
    },
    async destroy(threadIds) {
      await note(threadIds.map((threadId) => newEntry("text-destroyed", "", { threadId })));
      // A tombstone, since a scavenge keeps a stream's last entry, and since no late writer can append after one.
      await Promise.all(threadIds.map((threadId) => connection.tombstone(layout.texts + threadId)));
    },
    complete: (threadIds) => note(threadIds.map((threadId) => newEntry("erasure-completed", "", { threadId }))),
    async destroyed() {
      await catchUp();
      return destroyed;
    },
  };
}
