import type { LedgerEvent } from "../../domain/facts.js";
import type { Storage } from "../../handlers/storage.js";
import { subscribe } from "../../handlers/subscription.js";
import { hashOf, unseal } from "../../integrity/seal.js";
import { openHeads } from "../../stores/scratch/heads.js";
import type { PlacedEvent } from "../../stores/store.js";
import { checkErasures } from "./erasure-checks.js";
import { eventChecker } from "./event-checks.js";
import { checkIndexes } from "./index-check.js";
import { type Findings, faultList, type Report } from "./problems.js";
import { projectionChecker } from "./projection-checks.js";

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
  const { store, inMemory } = storage;
  const isMine = (threadId: string): boolean => of === 1 || ownerOf(String(threadId), of) === part;
  const pending = (await store.pendingErasures()).filter(isMine);
  const projections = await projectionChecker(storage, isMine);
  // Events that are kept for a whole batch burden the collector, and only the projections need them.
  const keepsParsed = storage.hasProjections();
  using heads = openHeads(inMemory ? "memory" : "disk");
  const { check } = eventChecker(heads, report);
  for await (const batch of subscribe(store, { withText: true })) {
    const parsed = new Map<PlacedEvent, LedgerEvent | undefined>();
    for (const sealed of batch) {
      const checked = isMine(sealed.threadId) ? check(sealed) : undefined;
      if (checked && keepsParsed) parsed.set(sealed, checked.event);
      onEvent?.(sealed, checked?.hash ?? hashOf(sealed.record));
    }
    await projections.check(batch, (sealed) => parsed.get(sealed) ?? unseal(sealed));
  }
  await checkErasures(store, heads, pending, report);
  // The first share has the tree to see to.
  const isLast = part === of - 1;
  (await projections.finish(isLast)).forEach(report);
  if (isLast) await checkIndexes(store, report);
}

/** A worker's job. */
export async function findingsOf(storage: Storage, share: Share): Promise<Findings> {
  const { report, findings } = faultList();
  await checkShare(storage, share, report);
  return findings();
}
