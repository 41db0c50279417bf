import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Engine } from "../handlers/commands/engine.js";
import type { Config } from "../runner/config.js";
import type { Log } from "./log.js";
import { type Destination, deliverMilestones } from "./milestones.js";
import { type AwaitClearance, clearanceWaiter } from "./wait.js";

/** An engine with the work that a server does between requests. All its lasting state is in the store. */
export interface Service {
  readonly engine: Engine;
  readonly log: Log;
  readonly awaitClearance: AwaitClearance;
  /** Resolves once nothing that happens from now on can be missed. */
  start(url: string): Promise<void>;
  /** From the end of `start` until `stop`. */
  isReady(): boolean;
  stop(): Promise<void>;
}

/** It refuses a configuration that cannot work, and starts nothing yet. */
export async function createService(engine: Engine, config: Config, log: Log): Promise<Service> {
  const { store } = engine;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const jobs: Promise<void>[] = [];
  let { viewerUrl } = config;
  let started = false;

  const destinations: Destination[] = [];
  for (const webhook of config.webhooks ?? [])
    destinations.push((await import("./webhooks.js")).webhookDestination(webhook, () => viewerUrl as string));

  return {
    engine,
    log,
    awaitClearance: clearanceWaiter(engine),
    async start(url) {
      viewerUrl ??= url;
      jobs.push(...destinations.map((destination) => deliverMilestones(store, destination, log, signal)));
      // A new subscriber starts at the head that it finds, so wait until it has found one.
      for (const { name } of destinations) while (!signal.aborted && !(await store.readRegister(name))) await sleep(10);
      started = true;
    },
    isReady: () => started && !signal.aborted,
    async stop() {
      stopping.abort();
      await Promise.all(jobs);
    },
  };
}
