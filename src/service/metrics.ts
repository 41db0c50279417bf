import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Envelope, Sender } from "../domain/command.js";
import { clearances, commandTypes } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import type { Executed } from "../handlers/commands/writer.js";
import { countAfter, lagOf } from "../handlers/named-subscriber.js";
import { readPage, readTotals } from "../handlers/queries/list.js";
import { callsIn } from "./calls.js";
import { withExecute } from "./intercept.js";
import { countSetAside } from "./set-aside.js";

export interface Metrics {
  /** The same engine, with its commands counted. */
  counting(engine: Engine): Engine;
  /** In Prometheus's text format. */
  scrape(): Promise<{ readonly contentType: string; readonly text: string }>;
}

/** These leave a closed thread's clearance as it was, or say nothing of a council. */
const NO_VERDICT: readonly string[] = ["resolve", "redeem", "erase"];
/** A query waits for the projections, so beyond this lag a scrape leaves out what they would tell. */
const MOST_LAG = 10_000;

let ofProcess: Registry | undefined;

function processMetrics(): Registry {
  const register = new Registry();
  collectDefaultMetrics({ register });
  // Gauges that are named as counters, which promtool refuses. Each has a twin by type.
  for (const kind of ["handles", "requests", "resources"]) register.removeSingleMetric(`nodejs_active_${kind}_total`);
  return register;
}

/** What is true of the whole ledger. It is made anew for each scrape, so that what cannot be read is absent, not stale. */
async function ledgerMetrics(engine: Engine, subscribers: readonly string[]): Promise<Registry> {
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
    new Gauge({ name: `council_${name}`, help, labelNames, registers: [registry] });
  const up = gauge("store_up", "Whether the store answered this scrape.");
  try {
    const lag = gauge("subscriber_lag_events", "Events that a subscriber has yet to pass.", ["subscriber"]);
    const behind = await countAfter(engine.store, (await (await engine.projections()).progress()).cursor);
    lag.set({ subscriber: "projections" }, behind);
    const refused = gauge("refused_messages", "Messages that an address refused, and that await a retry.", [
      "subscriber",
    ]);
    for (const subscriber of subscribers) {
      lag.set({ subscriber }, await lagOf(engine.store, subscriber));
      refused.set({ subscriber }, await countSetAside(engine.store, subscriber));
    }
    if (behind <= MOST_LAG) {
      const oldest = { limit: 1, sort: "closed", total: true } as const;
      const { threads, total = 0 } = await readPage(engine, { awaiting: true }, oldest);
      const waitedMs = threads[0]?.closedAt ? Date.now() - Date.parse(threads[0].closedAt) : 0;
      const open = await readTotals(engine, { status: "open", clearance: "pending" });
      gauge("awaited_rulings", "Threads that await a ruling.").set(total);
      gauge("oldest_awaited_ruling_seconds", "How long the oldest of them has waited.").set(waitedMs / 1000);
      gauge("open_threads", "Councils that are still sitting.").set(open.threads);
    }
    up.set(1);
  } catch {
    up.set(0);
  }
  return registry;
}

/** Counters hold what this process wrote, so they add up across servers. Gauges are the same on every server. */
export function createMetrics(storage: Engine, subscribers: readonly string[]): Metrics {
  ofProcess ??= processMetrics();
  const own = Registry.merge([ofProcess]);
  const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
    new Counter({ name: `council_${name}_total`, help, labelNames, registers: [own] });
  const commands = counter("commands", "Commands, by outcome: ok, duplicate or the refusal's code.", "type", "outcome");
  const verdicts = counter("clearances", "Clearances given by a closing, a ruling or an expiry.", "clearance");
  const calls = counter("model_calls", "Attempts to call a model.", "provider", "outcome");
  const unpriced = counter("unpriced_model_calls", "Attempts whose cost is unknown.");
  const cost = counter("cost_usd", "What the calls of known cost came to.");
  const latency = new Histogram({
    name: "council_model_call_duration_seconds",
    help: "How long an attempt took.",
    labelNames: ["provider"],
    buckets: [0.5, 1, 2, 5, 10, 20, 40, 80, 160, 320],
    registers: [own],
  });
  for (const clearance of clearances) verdicts.inc({ clearance }, 0);

  function count(command: Envelope, { runner }: Sender, { reply, after }: Executed): void {
    const type = commandTypes.includes(command.type) ? command.type : "unknown";
    commands.inc({ type, outcome: !reply.ok ? reply.error.code : reply.duplicate ? "duplicate" : "ok" });
    if (!reply.ok || reply.duplicate || reply.events.length === 0) return;
    if (reply.status !== "open" && !NO_VERDICT.includes(type) && !after?.thread.brief?.advice)
      verdicts.inc({ clearance: reply.clearance });
    if (!runner) return;
    cost.inc(command.tokens?.usd ?? 0);
    for (const { provider, attempts } of callsIn(command.data)) {
      for (const attempt of attempts) {
        calls.inc({ provider, outcome: attempt.outcome });
        if (attempt.latencyMs !== undefined) latency.observe({ provider }, attempt.latencyMs / 1000);
        if (attempt.cost === undefined && !attempt.free) unpriced.inc();
      }
    }
  }

  return {
    counting: (engine) =>
      withExecute(engine, async (command, sender, options) => {
        const executed = await engine.execute(command, sender, options);
        count(Object(command), sender, executed);
        return executed;
      }),
    async scrape() {
      const text = await Registry.merge([own, await ledgerMetrics(storage, subscribers)]).metrics();
      return { contentType: own.contentType, text };
    },
  };
}
