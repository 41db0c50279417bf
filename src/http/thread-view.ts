import type { Verified } from "../audit/verify/problems.js";
import { LedgerError } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import type { Engine } from "../handlers/commands/engine.js";
import { type SealedEvent, unsealThread } from "../integrity/seal.js";
import { type RunState, runState } from "../runner/run-state.js";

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
export async function readThreadView(engine: Engine, threadId: string): Promise<ThreadView> {
  const { verifyThread } = await import("../audit/verify/verify-thread.js");
  let sealed: SealedEvent[] = [];
  const readThread = async (id: string): Promise<SealedEvent[]> => {
    sealed = await engine.store.readThread(id);
    return sealed;
  };
  const check = await verifyThread({ ...engine, store: { ...engine.store, readThread } }, threadId);
  const events = readable(sealed);
  return { threadId, events, check, run: await runState(engine.store, events) };
}
