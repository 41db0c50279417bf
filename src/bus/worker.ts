import type { Engine } from "../handlers/commands/engine.js";
import { backoff, pause } from "../handlers/pause.js";
import { answer, type Context } from "./answer.js";
import { registerCodecs } from "./codecs.js";
import { type BusAddress, busFault, kafkaAt } from "./connection.js";
import { consume, type Subscription } from "./consume.js";
import { publishFeed } from "./feed.js";
import { createLog } from "./log.js";
import { replaceDecoders } from "./patches.js";
import { createPublisher, WORKER_RETRY_MS } from "./publisher.js";
import { ensureTopics, topicsOf } from "./topics.js";

interface WorkerOptions extends BusAddress {
  readonly group?: string | undefined;
  /** Kafka does not say who wrote a message, only that they may write to its topic. So this defaults to that topic. */
  readonly planner?: string | undefined;
  /** For each topic that must be created. */
  readonly partitions: number;
  note(line: string): void;
  /** Called about once a second while the worker is in its group and nothing holds it up. */
  onHealthy?(): void;
}

/** Works until `stop` aborts. It rejects only if it cannot start: once it has been ready, it outlasts every fault. */
export async function runWorker(engine: Engine, options: WorkerOptions, stop: AbortSignal): Promise<void> {
  const { prefix = "council", group = `${prefix}.workers` } = options;
  const { store } = engine;
  const [topics, kafka, log] = [topicsOf(prefix), kafkaAt(options), createLog(options.note)];
  const replies = createPublisher(kafka, WORKER_RETRY_MS);
  registerCodecs();
  replaceDecoders();

  let partitions = 0;
  let clusterId = "";
  /** From when it is first ready. */
  let feeding: Promise<void> | undefined;
  let failures = 0;

  const ensure = () => ensureTopics(kafka, topics, options.partitions);
  const context: Context = {
    engine,
    topics,
    log,
    planner: options.planner ?? topics.commands,
    clusterId: () => clusterId,
    publish: replies.publish,
  };
  const subscription: Subscription = {
    topic: topics.commands,
    group,
    handle: (delivery) => log.watch(answer(context, delivery)),
    onAssigned(mine) {
      log.recovered("consumer");
      log.recovered("commands");
      const share = `${mine.length} of the ${partitions} partitions of ${topics.commands}`;
      log.note(feeding ? `Now has ${share}.` : `Worker ready, with ${share}, in group ${group}, on ${engine.name}.`);
      feeding ??= publishFeed({ kafka, store, topics, log, ensureTopics: ensure }, stop);
    },
    onHeartbeat() {
      failures = 0;
      if (log.healthy()) options.onHealthy?.();
    },
  };

  while (!stop.aborted) {
    try {
      ({ clusterId, partitions } = await ensure());
      await consume(kafka, subscription, stop);
    } catch (error) {
      const fault = busFault(error);
      // A new cluster needs a moment before any group can form, so only a fault before that is final.
      if (!feeding && (partitions === 0 || fault.code === "INVALID_CONFIG")) throw fault;
      if (feeding || failures > 2) log.failing("consumer", fault);
      await pause(backoff(failures++), stop);
    }
  }
  await Promise.all([replies.close(), feeding]);
}
