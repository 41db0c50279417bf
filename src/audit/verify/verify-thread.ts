import { LedgerError, messageOf, threadNotFound } from "../../domain/errors.js";
import { isErased } from "../../domain/thread.js";
import { replayThread } from "../../handlers/queries/replay.js";
import { type SealedEvent, unseal } from "../../integrity/seal.js";
import type { OpenedStore } from "../../stores/open.js";
import { type ProvenLeaf, withProver } from "../checkpoints/proving.js";
import { BrokenSealError, readSeal } from "../checkpoints/stored-checkpoint.js";
import { faultsOfThread } from "./event-checks.js";
import { type Fault, fault, type Verified } from "./problems.js";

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

/** Checks one thread, and that the ledger's own checkpoint covers it. It needs no key and does not read the whole log. */
export async function verifyThread(opened: OpenedStore, threadId: string): Promise<Verified> {
  const problems: Fault[] = [];
  let leaf: ProvenLeaf | undefined;
  try {
    const tree = await readSeal(opened.store);
    leaf = tree && (await withProver(opened, tree, (prover) => prover.lastLeafOf(threadId)));
  } catch (error) {
    if (!(error instanceof LedgerError) || error.code !== "STORE_DAMAGED") throw error;
    problems.push(fault(error instanceof BrokenSealError ? "CHECKPOINT_INVALID" : "CHECKPOINT_MISMATCH"));
  }
  // Read after the checkpoint, so that it holds at least what that covers.
  const events = await opened.store.readThread(threadId);
  if (events.length === 0 && !leaf) throw threadNotFound(threadId);
  problems.push(...auditThread(events));
  const covered = events.findIndex(({ hash }) => hash === leaf?.hash) + 1;
  if (leaf && covered === 0) {
    if (leaf.seq < events.length) problems.push(fault("EVENT_REWRITTEN", threadId, leaf.seq));
    else problems.push(fault(events.length === 0 ? "THREAD_DROPPED" : "TAIL_DROPPED", threadId, events.length));
  }
  return { ok: problems.length === 0, threads: 1, events: events.length, sealed: covered, problems };
}
