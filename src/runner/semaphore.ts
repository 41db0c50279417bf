import { addAbortListener } from "node:events";

export interface Semaphore {
  /** Whether `take` would have to wait. */
  readonly full: () => boolean;
  /** Resolves to the function that gives the slot back, or to nothing if the signal fires first. */
  take(signal: AbortSignal): Promise<(() => void) | undefined>;
}

/** Lets `limit` holders in at once, in the order in which they came. */
export function createSemaphore(limit: number): Semaphore {
  const waiting = new Set<(release: () => void) => void>();
  let taken = 0;

  function release(): void {
    const [next] = waiting;
    if (!next) return void taken--;
    waiting.delete(next);
    next(release);
  }

  return {
    full: () => taken >= limit,
    async take(signal) {
      if (signal.aborted) return undefined;
      if (taken < limit) {
        taken++;
        return release;
      }
      const { promise, resolve } = Promise.withResolvers<(() => void) | undefined>();
      waiting.add(resolve);
      using _ = addAbortListener(signal, () => waiting.delete(resolve) && resolve(undefined));
      return await promise;
    },
  };
}
