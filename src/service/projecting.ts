import { problemOf } from "../domain/errors.js";
import { countAfter } from "../handlers/named-subscriber.js";
import { pause } from "../handlers/pause.js";
import { updateProjections } from "../handlers/projections.js";
import type { Storage } from "../stores/storage.js";
import { builtFile, type InWorker, startWorker } from "../stores/worker.js";
import type { Log } from "./log.js";

const EVERY_MS = 1000;
/** Fewer take under a tenth of the event loop's time. */
const EVENTS_WORTH_A_WORKER = 1000;

/**
 * Keeps projections that are in use about a second behind the log, so that no query has much to catch up on. Under
 * load a worker does it, which opens the store at `location` for itself, and the event loop is left to the commands.
 */
export async function keepProjecting(storage: Storage, location: string, log: Log, stop: AbortSignal): Promise<void> {
  let worker: InWorker<{ run(url: string, job: string, values: unknown[]): unknown }> | undefined;
  let [hasCaughtUp, failing] = [false, false];
  // Each step is saved whole or not at all, so a stop need not wait for the pass.
  stop.addEventListener("abort", () => void worker?.terminate());

  async function update(): Promise<void> {
    // The first pass is made here, where the queries that wait for it share it.
    if (!hasCaughtUp || storage.inMemory) return updateProjections(storage);
    const { cursor } = await (await storage.projections()).progress();
    const lag = await countAfter(storage.store, cursor, EVENTS_WORTH_A_WORKER);
    if (stop.aborted) return;
    if (lag < EVENTS_WORTH_A_WORKER) return updateProjections(storage);
    if (!worker || worker.hasEnded()) worker = startWorker("open.js", "openForJobs", location);
    await worker.call("run", builtFile("handlers/projections.js").href, "updateProjections", []);
  }

  for (; !stop.aborted; await pause(EVERY_MS, stop)) {
    if (!storage.hasProjections()) continue;
    try {
      await update();
      [hasCaughtUp, failing] = [true, false];
    } catch (error) {
      if (!failing && !stop.aborted) log("warn", `Cannot update the projections. ${problemOf(error).message}`);
      [hasCaughtUp, failing] = [false, true];
    }
  }
}
