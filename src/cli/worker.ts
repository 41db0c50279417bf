import { accessSync, constants, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { kafkaAt } from "../bus/connection.js";
import { topicsOf } from "../bus/topics.js";
import { runWorker } from "../bus/worker.js";
import { messageOf, refuse } from "../domain/errors.js";
import type { Engine } from "../handlers/engine.js";
import { loadConfig } from "../runner/config.js";
import type { Runner } from "../runner/runner.js";
import { storeLocation } from "../stores/open.js";
import type { WriterOptions } from "./define.js";
import { writing } from "./ledger.js";
import { tell } from "./output.js";

interface Options extends WriterOptions {
  readonly brokers: string;
  readonly prefix?: string;
  readonly group?: string;
  readonly partitions: number;
  readonly run?: boolean;
  readonly healthFile?: string;
}

/** Before the store is opened, so that a mistyped option creates nothing. */
function checkOptions(options: Options): void {
  kafkaAt(options);
  topicsOf(options.prefix);
  try {
    if (options.healthFile) accessSync(dirname(options.healthFile), constants.W_OK);
  } catch (error) {
    refuse("INVALID_USAGE", `Cannot write ${options.healthFile} (${messageOf(error)}). Name another --health-file.`);
  }
}

async function runnerFor(engine: Engine, options: Options): Promise<Runner> {
  const [{ CALLER, createRunner }, config] = await Promise.all([
    import("../runner/runner.js"),
    loadConfig(options.config),
  ]);
  if (config.chair === CALLER)
    refuse("INVALID_CONFIG", `A worker has no "${CALLER}" to chair. Configure a model as the chair, or none.`);
  return createRunner(engine, config);
}

export async function worker(options: Options): Promise<void> {
  checkOptions(options);
  const { json, healthFile } = options;
  const note = (message: string): void => {
    const t = new Date().toISOString();
    tell(json ? JSON.stringify({ t, message }) : `${t} ${message}`);
  };
  const stop = new AbortController();
  const onSignal = (): void => {
    if (stop.signal.aborted) process.exit(1);
    note("Stopping, once the commands under way are answered.");
    stop.abort();
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);

  const onHealthy = healthFile ? () => writeFileSync(healthFile, `${new Date().toISOString()}\n`) : undefined;
  await writing({ ...options, commitsInBackground: true }, "create", async (engine) => {
    const runner = options.run ? await runnerFor(engine, options) : undefined;
    await runWorker(
      engine,
      { ...options, location: storeLocation(options.store), runner, note, onHealthy },
      stop.signal,
    );
  });
}
