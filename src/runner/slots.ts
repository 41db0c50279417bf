export interface Slots {
  /** Whether `take` would have to wait. */
  readonly full: () => boolean;
  /** Resolves to the function that gives the slot back, or to nothing if the signal fires first. */
  take(signal: AbortSignal): Promise<(() => void) | undefined>;
}

/** Lets `limit` holders in at once, in the order in which they came. */
export function createSlots(limit: number): Slots {
  const waiting = new Set<() => void>();
  let taken = 0;

  function giveBack(): void {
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
        return giveBack;
      }
      return new Promise((resolve) => {
        const admit = (): void => settle(giveBack);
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
