export interface Semaphore {
  /** Whether `take` would have to wait. */
  readonly full: () => boolean;
  /** Resolves to the function that gives the slot back, or to nothing if the signal fires first. */
  take(signal: AbortSignal): Promise<(() => void) | undefined>;
}

/** Lets `limit` holders in at once, in the order in which they came. */
export function createSemaphore(limit: number): Semaphore {
  const waiting = new Set<() => void>();
  let taken = 0;

  function release(): void {
    const [next] = waiting;
    if (next) next();
    else taken--;
  }

  return {
    full: () => taken >= limit,
    async take(signal) {
      if (signal.aborted) return undefined;
      if (taken < limit) {
        taken++;
        return release;
      }
      return new Promise((resolve) => {
        const admit = (): void => settle(release);
        const giveUp = (): void => settle(undefined);
        function settle(result: (() => void) | undefined): void {
          waiting.delete(admit);
          signal.removeEventListener("abort", giveUp);
          resolve(result);
        }
        waiting.add(admit);
        signal.addEventListener("abort", giveUp);
      });
    },
  };
}
