import { asSealed, eventLine } from "../../integrity/seal.js";
import type { EventStore } from "../../stores/store.js";
import { requireEvents, type Storage } from "../storage.js";

/** Whether a stored record is a `council_erased`. One that is damaged is not. */
export function ordersErasure(record: string | undefined): boolean {
  try {
    return record?.includes("council_erased") === true && JSON.parse(record).kind === "council_erased";
  } catch {
    return false;
  }
}

async function anyErased(store: EventStore, threadIds: Iterable<string>): Promise<boolean> {
  for (const threadId of threadIds) if (ordersErasure((await store.readThread(threadId)).at(-1)?.record)) return true;
  return false;
}

/**
 * The log holds no snapshot, which would keep erased words in the store's files. So an erasure may take text from
 * under it, and then it goes on until it has also given the event that accounts for the gap.
 */
async function* wholeLog(store: EventStore): AsyncGenerator<string[]> {
  const hidden = new Set(await store.pendingErasures());
  const unaccounted = new Set<string>();
  let after: string | undefined;
  for (let from: string | undefined | null = null; from !== after;) {
    if (from !== null && !(await anyErased(store, unaccounted))) return;
    from = after;
    for await (const batch of store.readAll({ after, withText: true })) {
      after = batch.at(-1)?.position ?? after;
      yield batch.map((event) => {
        if (event.text !== undefined && !hidden.has(event.threadId)) return eventLine(event);
        if (ordersErasure(event.record)) unaccounted.delete(event.threadId);
        else unaccounted.add(event.threadId);
        return eventLine({ ...event, text: undefined });
      });
    }
  }
}

/** One thread's events, or the whole log in the store's order, as batches of JSON lines. */
export async function* logLines({ store }: Storage, threadId?: string): AsyncGenerator<string[]> {
  if (threadId === undefined) yield* wholeLog(store);
  else yield (await requireEvents(store, threadId)).map((event) => eventLine(asSealed(event)));
}
