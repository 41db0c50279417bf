import type { Verified } from "../audit/verify/problems.js";
import { readVerified } from "../audit/verify/verify-thread.js";
import { LedgerError } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { type SealedEvent, unsealThread } from "../integrity/seal.js";
import { type RunState, runState } from "../runner/run-state.js";
import type { Storage } from "../stores/storage.js";

export interface ThreadView {
  readonly threadId: string;
  readonly events: readonly LedgerEvent[];
  readonly check: Verified;
  readonly run: RunState;
}

/** The check names an event that cannot be parsed. */
function readable(sealed: readonly SealedEvent[]): LedgerEvent[] {
  try {
    return unsealThread(sealed);
  } catch (error) {
    if (error instanceof LedgerError) return [];
    throw error;
  }
}

/** A thread's events with the check of those very bytes. Two requests could straddle an edit of the store. */
export async function readThreadView(storage: Storage, threadId: string): Promise<ThreadView> {
  const { check, events: sealed } = await readVerified(storage, threadId);
  const events = readable(sealed);
  return { threadId, events, check, run: await runState(storage.store, events) };
}
