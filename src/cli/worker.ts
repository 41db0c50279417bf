import { writeFileSync } from "node:fs";
import { runWorker } from "../bus/worker.js";
import { loadConfig } from "../runner/config.js";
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

export async function worker(options: Options): Promise<void> {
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
  await writing(options, "create", async (engine) => {
    const runner = options.run
      ? (await import("../runner/runner.js")).createRunner(engine, await loadConfig(options.config))
      : undefined;
    await runWorker(engine, { ...options, runner, note, onHealthy }, stop.signal);
  });
}
