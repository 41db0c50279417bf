import { isDamaged } from "../../handlers/storage.js";
import type { EventStore } from "../../stores/store.js";
import { fault, type Report } from "./problems.js";

/** A damaged index can hide from `show` and from the rules what a scan still sees. Only then is each thread read both ways. */
export async function checkIndexes(store: EventStore, report: Report): Promise<void> {
  if (!store.indexesHold || (await store.indexesHold())) return;
  report(fault("INDEX_DAMAGED"));
  for await (const batch of store.readAll({ withText: false, withRecord: false })) {
    for (const [threadId, scanned] of Map.groupBy(batch, ({ threadId }) => threadId)) {
      const found = await store.readThread(threadId).catch((error) => (isDamaged(error) ? [] : Promise.reject(error)));
      const hidden = scanned.find(({ seq, hash }) => found[seq]?.hash !== hash);
      if (hidden)
        report(fault("INDEX_DAMAGED", threadId, hidden.seq, "The store's index hides or misplaces this event."));
    }
  }
}
