import { addAbortListener } from "node:events";
import { subscribe } from "../handlers/subscription.js";
import { type SealedEvent, unseal } from "../integrity/seal.js";
import type { EventStore } from "../stores/store.js";

/** Resolves once the thread's clearance is no longer pending, or when the signal fires. */
export type AwaitClearance = (threadId: string, signal: AbortSignal) => Promise<void>;

const isPending = (event: SealedEvent | undefined): boolean =>
  event !== undefined && unseal(event).facts.clearance === "pending";

interface Following {
  /** Once this resolves, no later event is missed. */
  readonly begun: Promise<unknown>;
  readonly stop: AbortController;
}

/** All who wait share one subscription, which lasts only while someone does. */
export function clearanceWaiter(store: EventStore): AwaitClearance {
  const waiting = new Map<string, Set<(failure: unknown) => void>>();
  let following: Following | undefined;

  function follow(): Following {
    const [begun, stop] = [store.head(), new AbortController()];
    async function wakeWaiters(): Promise<void> {
      for await (const batch of subscribe(store, { after: await begun, withText: false }, stop.signal)) {
        for (const event of batch) {
          const waiters = waiting.get(event.threadId);
          if (waiters && !isPending(event)) for (const wake of waiters) wake(undefined);
        }
      }
    }
    wakeWaiters().catch((failure: unknown) => {
      if (stop.signal.aborted) return;
      following = undefined;
      for (const waiters of waiting.values()) for (const wake of waiters) wake(failure);
    });
    return { begun, stop };
  }

  return async (threadId, signal) => {
    const { promise: woken, resolve: wake } = Promise.withResolvers<unknown>();
    const waiters = waiting.getOrInsert(threadId, new Set()).add(wake);
    using _givingUp = addAbortListener(signal, () => wake(undefined));
    try {
      following ??= follow();
      await following.begun;
      if (!isPending((await store.readThread(threadId)).at(-1))) return;
      const failure = await woken;
      if (failure) throw failure;
    } finally {
      waiters.delete(wake);
      if (waiters.size === 0) waiting.delete(threadId);
      if (waiting.size === 0) {
        following?.stop.abort();
        following = undefined;
      }
    }
  };
}
