import { setImmediate as nextTurn } from "node:timers/promises";
import type { LedgerEvent } from "../../domain/facts.js";
import { viewChecker } from "../../handlers/check-views.js";
import { hasViews } from "../../handlers/follow.js";
import type { Storage } from "../../handlers/storage.js";
import { hashOf, unseal } from "../../integrity/seal.js";
import type { PlacedEvent } from "../../stores/store.js";
import { openHeads } from "../../stores/trust/heads.js";
import { checkErasures, checkViewsErased } from "./erasure-checks.js";
import { eventChecker } from "./event-checks.js";
import { checkIndexes } from "./index-check.js";
import { fault, type Report } from "./problems.js";

export interface Share {
  readonly part: number;
  readonly of: number;
}

/** By the thread's name and not by the store's own keys, so that no forged row can fall between the shares. */
function ownerOf(threadId: string, of: number): number {
  let sum = 0;
  for (let at = Math.max(0, threadId.length - 12); at < threadId.length; at++)
    sum = (sum * 31 + threadId.charCodeAt(at)) | 0;
  return (Math.imul(sum, 0x9e3779b1) >>> 16) % of;
}

/**
 * One pass over the log, with every check that needs no checkpoint, for one share of the threads. `onEvent` is told
 * of every event, in the share or not, with the hash that it truly has.
 */
export async function checkShare(
  storage: Storage,
  { part, of }: Share,
  report: Report,
  onEvent?: (event: PlacedEvent, hash: string) => void,
): Promise<void> {
  const { store, filePrefix } = storage;
  const isMine = (threadId: string): boolean => of === 1 || ownerOf(String(threadId), of) === part;
  const pending = (await store.pendingErasures()).filter(isMine);
  const views = await viewChecker(storage, isMine);
  // Events that are kept for a whole batch burden the collector, and only the views need them.
  const keepsParsed = hasViews(storage);
  const heads = openHeads(filePrefix === undefined ? "memory" : "disk");
  const { check } = eventChecker(heads, report);
  try {
    for await (const batch of store.readAll({ withText: true })) {
      const parsed = new Map<PlacedEvent, LedgerEvent | undefined>();
      const erasures: PlacedEvent[] = [];
      for (const sealed of batch) {
        const checked = isMine(sealed.threadId) ? check(sealed) : undefined;
        if (checked && keepsParsed) parsed.set(sealed, checked.event);
        if (checked?.event?.kind === "council_erased") erasures.push(sealed);
        onEvent?.(sealed, checked?.hash ?? hashOf(sealed.record));
      }
      await views.check(batch, (sealed) => parsed.get(sealed) ?? unseal(sealed));
      if (erasures.length > 0) await checkViewsErased(storage, erasures, report);
      // A server's other requests need not wait for the whole pass.
      await nextTurn();
    }
    await checkErasures(store, heads, pending, report);
  } finally {
    heads.close();
  }
  for (const { threadId, message } of await views.finish())
    report(fault("PROJECTION_DIFFERS", threadId, null, message));
  // The first share has the tree to see to.
  if (part === of - 1) await checkIndexes(store, report);
}
