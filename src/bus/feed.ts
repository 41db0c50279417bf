import type { Kafka } from "kafkajs";
import type { LedgerEvent } from "../domain/facts.js";
import { isErased } from "../domain/thread.js";
import { eventsAt } from "../handlers/records.js";
import { requireEvents } from "../handlers/storage.js";
import { unseal } from "../integrity/seal.js";
import { recordOf } from "../projections/record.js";
import type { EventStore, PlacedEvent } from "../stores/store.js";
import { topicIdOf } from "./cluster.js";
import { isOutage } from "./connection.js";
import type { Log } from "./log.js";
import { eventMessage, recordMessage } from "./outgoing.js";
import { pause } from "./pause.js";
import type { Outgoing } from "./producer.js";
import type { Publisher } from "./publisher.js";
import type { Topics } from "./topics.js";

export interface Feed {
  readonly kafka: Kafka;
  readonly store: EventStore;
  readonly topics: Topics;
  readonly publisher: Publisher;
  readonly log: Log;
  /** Whether it is this worker's turn to publish. Two that think so at once only repeat each other. */
  leading(): boolean;
}

interface Checkpoint {
  readonly position: string;
  readonly hash: string;
}

const POLL_MS = 50;
const CHECKPOINT_MS = 3000;
const MOST_WAITING_BYTES = 4 * 1024 * 1024;

/** Closing, ruling and erasing can each settle the clearance. An outcome cannot. */
const bringsRecord = ({ kind, facts }: LedgerEvent): boolean => facts.status !== "open" && kind !== "council_resolved";

async function publishBatch({ store, topics, publisher, log }: Feed, batch: readonly PlacedEvent[]): Promise<void> {
  const outgoing: Outgoing[] = [];
  let bytes = 0;
  for (const sealed of batch) {
    try {
      const event = unseal(sealed);
      outgoing.push(eventMessage(topics, sealed, event));
      if (!bringsRecord(event)) continue;
      const events = await requireEvents(store, event.threadId);
      // Once a thread is erased, no earlier moment of it can be shown.
      const shown = isErased(events) ? events : eventsAt(events, event.seq);
      const record = recordMessage(topics, recordOf(shown), events[0]?.hash as string);
      outgoing.push(record);
      bytes += record.value?.length ?? 0;
    } catch (error) {
      if (isOutage(error)) throw error;
      log.note(`The feed cannot read thread ${sealed.threadId} at event ${sealed.seq}. Run council verify.`);
    }
    if (bytes < MOST_WAITING_BYTES) continue;
    await publisher.publish(outgoing.splice(0));
    bytes = 0;
  }
  await publisher.publish(outgoing);
}

/** Publishes the log from its checkpoint on, while this worker leads. The checkpoint moves only past what was sent. */
export async function feedWhileLeading(feed: Feed, stop: AbortSignal): Promise<void> {
  const { kafka, store, topics, log } = feed;
  // A topic that is made again, or is in another cluster, has a checkpoint of its own and so gets the whole log.
  const registerName = async (): Promise<string> => `feed-${await topicIdOf(kafka, topics.events)}`;
  const name = await registerName();
  const register = await store.readRegister(name);
  let revision = register?.revision ?? 0;
  let saved: Checkpoint | undefined = register && JSON.parse(register.value);
  if (saved && (await store.hashAt(saved.position)) !== saved.hash) saved = undefined;
  let sent = saved;
  let savedAt = Date.now();

  /** False means that the checkpoint must be read again. */
  async function save(): Promise<boolean> {
    if (sent === saved) return true;
    if ((await registerName()) !== name) return false;
    [saved, savedAt] = [sent, Date.now()];
    return store.writeRegister(name, JSON.stringify(saved), revision++);
  }
  const goesOn = async (): Promise<boolean> =>
    !stop.aborted && feed.leading() && (Date.now() - savedAt < CHECKPOINT_MS || (await save()));

  polling: while (await goesOn()) {
    for await (const batch of store.readAll({ after: sent?.position, withText: false })) {
      await publishBatch(feed, batch);
      const { position, hash } = batch.at(-1) as PlacedEvent;
      sent = { position, hash };
      if (!(await goesOn())) break polling;
    }
    log.recovered("feed");
    await pause(POLL_MS, stop);
  }
  await save();
}
