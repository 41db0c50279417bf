import type { Admin, Kafka } from "kafkajs";
import type { LedgerEvent } from "../domain/facts.js";
import { isErased } from "../domain/thread.js";
import { runSubscriber } from "../handlers/named-subscriber.js";
import { pause } from "../handlers/pause.js";
import { requireEvents } from "../handlers/storage.js";
import { unseal } from "../integrity/seal.js";
import { eventsAt } from "../projections/moment.js";
import { recordOf } from "../projections/record.js";
import type { EventStore, PlacedEvent } from "../stores/store.js";
import { isOutage } from "./connection.js";
import type { Log } from "./log.js";
import { eventMessage, recordMessage } from "./outgoing.js";
import { createPublisher, type Outgoing, WORKER_RETRY_MS } from "./publisher.js";
import type { Topics } from "./topics.js";

interface Feed {
  readonly kafka: Kafka;
  readonly store: EventStore;
  readonly topics: Topics;
  readonly log: Log;
  ensureTopics(): Promise<{ readonly clusterId: string }>;
}

const CHECK_MS = 2000;
/** Longer than a subscriber's retries are apart. A worker that no longer has the lease hears of no success. */
const FAULT_LASTS_MS = 45_000;

/** Whatever happens to a closed thread bears on its clearance, apart from an outcome. */
const bringsRecord = ({ kind, facts }: LedgerEvent): boolean => facts.status !== "open" && kind !== "council_resolved";

async function recordAt({ store, topics }: Feed, { threadId, seq, facts }: LedgerEvent): Promise<Outgoing> {
  const events = await requireEvents(store, threadId);
  // A feed that lags must not announce a `go` that has since been taken back or redeemed, nor erased text.
  const outdated = isErased(events) || (facts.clearance === "go" && events.slice(seq + 1).some(bringsRecord));
  return recordMessage(topics, recordOf(outdated ? events : eventsAt(events, seq)), events[0]?.hash as string);
}

async function messagesFor(feed: Feed, sealed: PlacedEvent): Promise<Outgoing[]> {
  const messages: Outgoing[] = [];
  try {
    const event = unseal(sealed);
    messages.push(eventMessage(feed.topics, sealed, event));
    if (bringsRecord(event)) messages.push(await recordAt(feed, event));
  } catch (error) {
    if (isOutage(error)) throw error;
    feed.log.note(`The feed cannot read thread ${sealed.threadId} at event ${sealed.seq}. Run council verify.`);
  }
  return messages;
}

/**
 * Publishes the log's events and records until `stop` aborts, from one worker at a time. Each generation of the events
 * topic has a cursor of its own, so a topic that is made again, or is in another cluster, gets the whole log.
 */
export async function publishFeed(feed: Feed, stop: AbortSignal): Promise<void> {
  const { kafka, store, topics, log } = feed;
  const publisher = createPublisher(kafka, WORKER_RETRY_MS);
  /** How many messages the events topic is known to have. */
  let least = 0;
  let failedAt = 0;

  async function handle(batch: readonly PlacedEvent[]): Promise<void> {
    const messages: Outgoing[] = [];
    for (const sealed of batch) messages.push(...(await messagesFor(feed, sealed)));
    const length = least + messages.filter(({ topic }) => topic === topics.events).length;
    await publisher.publish(messages);
    least = Math.max(least, length);
    log.recovered("feed");
  }

  function onError(error: unknown): void {
    failedAt = Date.now();
    log.failing("feed", error);
  }

  /** kafkajs does not give a topic's id, but a topic that was made again is shorter than it should be. */
  async function generationOf(admin: Admin, register: string): Promise<number> {
    const { value = "[0,0]", revision = 0 } = (await store.readRegister(register)) ?? {};
    const [saved, savedLength] = JSON.parse(value);
    const expected = Math.max(least, savedLength);
    const length = (await admin.fetchTopicOffsets(topics.events)).reduce((sum, { high }) => sum + Number(high), 0);
    const generation = length < expected ? saved + 1 : saved;
    const next = JSON.stringify([generation, length]);
    if (next !== value && !(await store.writeRegister(register, next, revision))) return generationOf(admin, register);
    least = length < expected ? length : Math.max(least, length);
    return generation;
  }

  async function publishGeneration(admin: Admin): Promise<void> {
    const register = `kafka/${(await feed.ensureTopics()).clusterId}/${topics.events}`;
    await admin.connect();
    const generation = await generationOf(admin, register);
    const ended = new AbortController();
    const subscriber = { name: `${register}/feed-${generation}`, withText: false, handle, onError };
    const running = runSubscriber(
      store,
      { ...subscriber, startAt: "beginning" },
      AbortSignal.any([stop, ended.signal]),
    );
    try {
      do {
        if (Date.now() - failedAt > FAULT_LASTS_MS) log.recovered("feed");
        await pause(CHECK_MS, stop);
      } while (!stop.aborted && (await generationOf(admin, register)) === generation);
    } finally {
      ended.abort();
      await running;
    }
    least = 0;
  }

  while (!stop.aborted) {
    const admin = kafka.admin();
    await publishGeneration(admin).catch((error: unknown) => {
      log.failing("feed", error);
      return pause(CHECK_MS / 2, stop);
    });
    await admin.disconnect().catch(() => {});
  }
  await publisher.close();
}
