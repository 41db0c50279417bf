import { unseal } from "../../integrity/seal.js";
import { forksIn } from "../../stores/views/list.js";
import { hasViews, queryViews } from "../follow.js";
import type { Storage } from "../storage.js";

/** The threads that were forked from any of these themselves, oldest first, each with its parent. */
export async function forksOfAll(storage: Storage, threadIds: readonly string[]): Promise<Map<string, string>> {
  if (hasViews(storage)) return new Map(await queryViews(storage, (db) => forksIn(db, threadIds)));
  // Building views would copy the very text that the caller may be about to erase, and take far longer.
  const parents = new Set(threadIds);
  const forks = new Map<string, string>();
  for await (const batch of storage.store.readAll({ withText: false })) {
    for (const event of batch) {
      const origin = event.seq === 0 && event.record.includes('"fork"') ? unseal(event).facts.origin : undefined;
      if (origin?.kind === "fork" && parents.has(origin.parent)) forks.set(event.threadId, origin.parent);
    }
  }
  return forks;
}
