import type { EventStore } from "../stores/store.js";

const REGISTER = "runners-seen";
const ANNOUNCE_MS = 20_000;
/** Long enough for a restart, and for clocks that differ a little. */
const TRUSTED_MS = 120_000;

const runHere = new WeakSet<EventStore>();

/** Tells every process on this store that councils are being run, until the function that it gives is called. */
export function announceRunner(store: EventStore): () => Promise<void> {
  let writing: Promise<unknown> = Promise.resolve();
  function announce(): void {
    // A lost race means that another runner has just said the same, and a failure is tried again next time.
    writing = store
      .readRegister(REGISTER)
      .then((seen) => store.writeRegister(REGISTER, String(Date.now()), seen?.revision ?? 0))
      .catch(() => {});
  }
  runHere.add(store);
  announce();
  const timer = setInterval(announce, ANNOUNCE_MS);
  return async () => {
    clearInterval(timer);
    runHere.delete(store);
    await writing;
  };
}

export const someoneRuns = async (store: EventStore): Promise<boolean> =>
  runHere.has(store) || Number((await store.readRegister(REGISTER))?.value) > Date.now() - TRUSTED_MS;
