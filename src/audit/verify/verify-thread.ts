import { messageOf, threadNotFound } from "../../domain/errors.js";
import { isErased } from "../../domain/thread.js";
import { replayThread } from "../../handlers/queries/replay.js";
import { isDamaged } from "../../handlers/storage.js";
import { isOnLog } from "../../handlers/subscription.js";
import { type SealedEvent, unseal } from "../../integrity/seal.js";
import type { Storage } from "../../stores/storage.js";
import { type ProvenLeaf, withProver } from "../checkpoints/proving.js";
import { faultsOfThread } from "./event-checks.js";
import { type Fault, fault, type Verified } from "./problems.js";
import { mismatchWith, signedTrees } from "./signed-trees.js";

/** One thread's hashes, chain and schemas and then, unless it was erased, whether the rules give its events. */
export function auditThread(sealed: readonly SealedEvent[]): Fault[] {
  const faults = faultsOfThread(sealed);
  if (faults.length > 0) return faults;
  const events = sealed.map(unseal);
  if (isErased(events)) return [];
  try {
    const found = replayThread(events);
    return found ? [fault("REPLAY_DIVERGES", found.threadId, found.seq, found.message)] : [];
  } catch (error) {
    return [fault("REPLAY_DIVERGES", events[0]?.threadId, null, `It cannot be replayed: ${messageOf(error)}`)];
  }
}

/** `check.sealed` counts the first events that a checkpoint covers. The rest could still be dropped unnoticed. */
export interface VerifiedThread {
  readonly check: Verified;
  /** The very events that were checked. Serve these, since a second read could straddle an edit of the store. */
  readonly events: readonly SealedEvent[];
}

/** Checks one thread against the checkpoints that `verify` uses. It needs no key and does not read the whole log. */
export async function readVerified(storage: Storage, threadId: string): Promise<VerifiedThread> {
  const ofLedger: Fault[] = [];
  let leaf: ProvenLeaf | undefined;
  for (const signed of await signedTrees(storage, {}, (found) => ofLedger.push(found))) {
    try {
      const found = await withProver(storage, signed, (prover) => prover.lastLeafOf(threadId));
      if (found && found.seq >= (leaf?.seq ?? 0)) leaf = found;
      if (await isOnLog(storage.store, signed.last)) continue;
    } catch (error) {
      if (!isDamaged(error)) throw error;
    }
    ofLedger.push(mismatchWith(signed));
  }
  // Read after the checkpoints, so that it holds at least what they cover.
  const events = await storage.store.readThread(threadId);
  if (events.length === 0 && !leaf) throw threadNotFound(threadId);
  const own = auditThread(events);
  const covered = events.findIndex(({ hash }) => hash === leaf?.hash) + 1;
  if (leaf && covered === 0) {
    if (leaf.seq < events.length) own.push(fault("EVENT_REWRITTEN", threadId, leaf.seq));
    else own.push(fault(events.length === 0 ? "THREAD_DROPPED" : "TAIL_DROPPED", threadId, events.length));
  }
  const problems = own.length > 0 ? own : ofLedger;
  return { events, check: { ok: problems.length === 0, threads: 1, events: events.length, sealed: covered, problems } };
}

export const verifyThread = async (storage: Storage, threadId: string): Promise<Verified> =>
  (await readVerified(storage, threadId)).check;
