import { pause } from "../handlers/pause.js";
import { overwriteRegister } from "../handlers/storage.js";
import type { EventStore } from "../stores/store.js";

const REGISTER = "runners-seen";
const ANNOUNCE_MS = 20_000;
/** Long enough for a restart, and for clocks that differ a little. */
const TRUSTED_MS = 120_000;

const runHere = new WeakSet<EventStore>();

/** Tells every process on this store that councils are being run, until `stop` aborts. */
export async function announceRunner(store: EventStore, stop: AbortSignal): Promise<void> {
  const announce = (): Promise<boolean> => overwriteRegister(store, REGISTER, String(Date.now()));
  runHere.add(store);
  // A lost race means that another runner has just said the same, and a failure is tried again next time.
  for (; !stop.aborted; await pause(ANNOUNCE_MS, stop)) await announce().catch(() => {});
  runHere.delete(store);
}

export const someoneRuns = async (store: EventStore): Promise<boolean> =>
  runHere.has(store) || Number((await store.readRegister(REGISTER))?.value) > Date.now() - TRUSTED_MS;
