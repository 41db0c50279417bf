import { asSealed, eventLine } from "../integrity/seal.js";
import { requireEvents, type Storage } from "./storage.js";

/** One thread's events, or the whole log in the store's order, as batches of JSON lines. */
export async function* logLines({ store }: Storage, threadId?: string): AsyncGenerator<string[]> {
  if (threadId !== undefined) {
    yield (await requireEvents(store, threadId)).map((event) => eventLine(asSealed(event)));
    return;
  }
  for await (const batch of store.readAll({ withText: true })) yield batch.map(eventLine);
}
