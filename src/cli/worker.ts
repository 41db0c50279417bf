import { setMaxListeners } from "node:events";
import { accessSync, constants, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { kafkaAt } from "../bus/connection.js";
import { topicsOf } from "../bus/topics.js";
import { runWorker } from "../bus/worker.js";
import { messageOf, refuse } from "../domain/errors.js";
import { IDENTIFIER } from "../domain/vocabulary.js";
import { storeLocation } from "../open.js";
import { loadConfig } from "../runner/config-file.js";
import { logTo } from "../service/log.js";
import { createService } from "../service/service.js";
import type { WriterOptions } from "./define.js";
import { writing } from "./ledger.js";
import { tell } from "./output.js";

interface Options extends WriterOptions {
  readonly brokers: string;
  readonly prefix?: string;
  readonly group?: string;
  readonly planner?: string;
  readonly partitions: number;
  readonly run?: boolean;
  readonly healthFile?: string;
}

/** Before the store is opened, so that a mistyped option creates nothing. */
function checkOptions(options: Options): void {
  kafkaAt(options);
  topicsOf(options.prefix);
  if (options.planner !== undefined && !IDENTIFIER.test(options.planner))
    refuse("INVALID_USAGE", "A planner's name is 1 to 128 letters, digits or . _ : / @ + # = -.");
  try {
    if (options.healthFile) accessSync(dirname(options.healthFile), constants.W_OK);
  } catch (error) {
    refuse("INVALID_USAGE", `Cannot write ${options.healthFile} (${messageOf(error)}). Name another --health-file.`);
  }
}

const STOP_SECONDS = 15;

/** Aborts at the first signal. A second, or a stop that takes too long, ends the process, which loses nothing. */
function stopOnSignal(note: (message: string) => void): AbortSignal {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  function endNow(signal: NodeJS.Signals): void {
    // By the signal, since `exit` would wait for a thread that waits for the store's lock. Only process 1 outlives it.
    process.off(signal, onSignal).kill(process.pid, signal);
    process.exit(1);
  }
  function onSignal(signal: NodeJS.Signals): void {
    if (stop.signal.aborted) endNow(signal);
    note("Stopping, once the commands under way are answered.");
    stop.abort();
    setTimeout(() => {
      note(`Kafka or the store has not answered in ${STOP_SECONDS} s. The next worker takes up what is left.`);
      endNow(signal);
    }, STOP_SECONDS * 1000).unref();
  }
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return stop.signal;
}

export async function worker(options: Options): Promise<void> {
  checkOptions(options);
  const { json, healthFile } = options;
  const log = logTo(tell, json);
  const note = (message: string): void => log("info", message);
  const config = await loadConfig(options.config);
  const stop = stopOnSignal(note);
  const onHealthy = healthFile ? () => writeFileSync(healthFile, `${new Date().toISOString()}\n`) : undefined;
  await writing({ ...options, commitsInBackground: true, projectsItself: true }, "create", async (engine) => {
    const location = storeLocation(options.store);
    const service = await createService(engine, config, { via: "bus", runs: options.run === true, log, location });
    // Councils stop with the signal, and do not wait for Kafka.
    stop.addEventListener("abort", service.stop);
    try {
      await service.start();
      await runWorker(service.engine, { ...options, note, onHealthy }, stop);
    } finally {
      await service.stop();
    }
  });
}
