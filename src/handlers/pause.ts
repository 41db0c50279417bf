import { setTimeout as sleep } from "node:timers/promises";

/** Sleeps, and wakes early once `signal` aborts. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => {});

/** How long to wait after this many failures in a row. */
export const backoff = (failures: number): number => Math.min(100 * 2 ** failures, 2000);
