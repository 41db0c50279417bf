import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Engine } from "../handlers/commands/engine.js";
import type { Config } from "../runner/config.js";
import type { Offer } from "../runner/runner.js";
import { withAdmission } from "./admission.js";
import { createDrafts, type Drafts } from "./drafts.js";
import { expireOverdue } from "./expiry.js";
import type { Log } from "./log.js";
import type { Metrics } from "./metrics.js";
import { type Destination, deliverMilestones } from "./milestones.js";
import { keepProjecting } from "./projecting.js";
import { type AwaitClearance, clearanceWaiter } from "./wait.js";

/** An engine with the work that a server or a worker does between requests. All its lasting state is in the store. */
export interface Service extends Pick<ServiceOptions, "log" | "location"> {
  readonly engine: Engine;
  readonly awaitClearance: AwaitClearance;
  /** The models that it runs councils with, if it does. */
  readonly offer: Offer | undefined;
  readonly drafts: Drafts;
  /** Only where there is HTTP to scrape them over. */
  readonly metrics: Metrics | undefined;
  /** Resolves once nothing that happens from now on can be missed. */
  start(url?: string): Promise<void>;
  /** From the end of `start` until `stop`. */
  isReady(): boolean;
  stop(): Promise<void>;
}

interface ServiceOptions {
  readonly via: "http" | "bus";
  /** Whether it runs councils. */
  readonly runs: boolean;
  readonly log: Log;
  /** Where the engine's store is, so that a worker can open it too. */
  readonly location: string;
}

async function destinationsOf({ webhooks = [] }: Config, viewerUrl: () => string | undefined): Promise<Destination[]> {
  const destinations: Destination[] = [];
  for (const webhook of webhooks)
    destinations.push((await import("./webhooks.js")).webhookDestination(webhook, viewerUrl));
  const collector = process.env.OTEL_EXPORTER_OTLP_ENDPOINT || process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT;
  if (collector && process.env.OTEL_SDK_DISABLED?.toLowerCase() !== "true")
    destinations.push((await import("./traces.js")).traceDestination());
  return destinations;
}

/** It refuses a configuration that cannot work, and starts nothing yet. */
export async function createService(
  opened: Engine,
  config: Config,
  { via, runs, log, location }: ServiceOptions,
): Promise<Service> {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const jobs: Promise<void>[] = [];
  let { viewerUrl } = config;
  let started = false;

  const destinations = await destinationsOf(config, () => viewerUrl);
  const names = destinations.map(({ name }) => name);
  const metrics = via === "http" ? (await import("./metrics.js")).createMetrics(opened, names) : undefined;
  const admitting = withAdmission(opened, () => config);
  const engine = metrics?.counting(admitting) ?? admitting;
  const { store } = engine;
  const councils = runs ? (await import("./councils.js")).councilRunner(engine, config) : undefined;
  const drafts = createDrafts();

  return {
    engine,
    log,
    location,
    awaitClearance: clearanceWaiter(store),
    offer: councils?.offer,
    drafts,
    metrics,
    async start(url) {
      viewerUrl ??= url;
      const note = (message: string): void => log("info", message);
      if (councils) jobs.push(councils.run({ via, note, onProgress: drafts.report }, signal));
      jobs.push(...destinations.map((destination) => deliverMilestones(store, destination, log, signal)));
      jobs.push(expireOverdue(engine, via, log, signal));
      // Not among the jobs, since a stop must not wait for the projections to catch up.
      void keepProjecting(engine, location, log, signal);
      // A new subscriber starts at the head that it finds, so wait until it has found one.
      for (const name of names) while (!signal.aborted && !(await store.readRegister(name))) await sleep(10);
      started = true;
    },
    isReady: () => started && !signal.aborted,
    async stop() {
      stopping.abort();
      await Promise.all(jobs);
    },
  };
}
