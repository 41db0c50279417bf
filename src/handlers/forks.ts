import { forksIn } from "../stores/views/list.js";
import { hasViews, queryViews } from "./follow.js";
import type { Storage } from "./storage.js";

/** The threads that were forked from this one itself, oldest first. */
export async function forksOf(storage: Storage, threadId: string): Promise<string[]> {
  if (hasViews(storage)) return queryViews(storage, (db) => forksIn(db, threadId));
  // Building views would copy the very text that the caller may be about to erase, and take far longer.
  const forks: string[] = [];
  for await (const batch of storage.store.readAll({ withText: false })) {
    for (const { seq, record, threadId: fork } of batch)
      if (seq === 0 && record.includes(threadId) && JSON.parse(record).facts.origin?.parent === threadId)
        forks.push(fork);
  }
  return forks;
}
