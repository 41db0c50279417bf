import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 10;

/** Await the result between the steps of a long job. It lets other requests in once the job has had its slice. */
export function timeSlices(): () => Promise<void> | undefined {
  let due = performance.now() + SLICE_MS;
  const pause = async (): Promise<void> => {
    await nextTurn();
    due = performance.now() + SLICE_MS;
  };
  return () => (performance.now() < due ? undefined : pause());
}
