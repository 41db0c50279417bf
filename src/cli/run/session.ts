import type { Engine } from "../../handlers/commands/engine.js";
import { openEngine, storeLocation } from "../../open.js";
import type { Config } from "../../runner/config.js";
import type { RunOptions } from "../../runner/run.js";
import { createRunner, type Runner } from "../../runner/runner.js";
import type { Presence } from "../../stores/store.js";
import { asPrincipal } from "../ledger.js";
import type { RunFlags } from "./brief.js";

const STOPS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The first signal ends the calls and lets the thread be put in order. A second one ends the process. */
export async function withRunner(
  { store, chair, maxCost }: RunFlags,
  config: Config,
  presence: Presence,
  work: (runner: Runner, options: RunOptions, engine: Engine) => Promise<void>,
): Promise<void> {
  const engine = await openEngine(storeLocation(store), presence, config);
  const controller = new AbortController();
  const stop = (): void => (controller.signal.aborted ? process.exit(1) : controller.abort());
  for (const name of STOPS) process.on(name, stop);
  try {
    await work(
      createRunner(engine, config),
      { sender: asPrincipal, signal: controller.signal, chair, maxCost },
      engine,
    );
  } finally {
    for (const name of STOPS) process.off(name, stop);
    await engine.close();
  }
}
