import { threadNotFound } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { unsealThread } from "../integrity/seal.js";
import { type OpenedStore, openStore, type StoreOptions } from "../stores/open.js";
import type { EventStore, Presence } from "../stores/store.js";
import type { Views } from "../stores/views/views.js";

/** A ledger opened for reading: its log, and the views derived from it. */
export interface Storage extends OpenedStore {
  /** Opened on first use. They may lag behind the log: query them through `queryViews`. */
  views(): Promise<Views>;
  close(): Promise<void>;
}

/** Told how many things a long job has done so far. */
export type OnProgress = (done: number) => void;

function storageOn(opened: OpenedStore): Storage {
  let views: Views | undefined;
  return {
    ...opened,
    async views() {
      const { openViews } = await import("../stores/views/views.js");
      views ??= openViews(opened.filePrefix);
      return views;
    },
    async close() {
      views?.close();
      await opened.store.close();
    },
  };
}

export const openStorage = async (location: string, presence: Presence, options?: StoreOptions): Promise<Storage> =>
  storageOn(await openStore(location, presence, options));

/** A thread's events, or none. */
export const loadEvents = async (store: EventStore, threadId: string): Promise<LedgerEvent[]> =>
  unsealThread(await store.readThread(threadId));

export async function requireEvents(store: EventStore, threadId: string): Promise<LedgerEvent[]> {
  const events = await loadEvents(store, threadId);
  if (events.length === 0) throw threadNotFound(threadId);
  return events;
}

/** Every thread's id, in the order in which they began. */
export async function* threadIds(store: EventStore): AsyncGenerator<string> {
  for await (const batch of store.readAll({ withText: false, withRecord: false })) {
    for (const { threadId, seq } of batch) if (seq === 0) yield threadId;
  }
}
