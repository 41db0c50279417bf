import type { Kafka } from "kafkajs";
import type { EventStore } from "../stores/store.js";
import { topicIdOf } from "./cluster.js";
import type { Log } from "./log.js";
import { pause } from "./pause.js";
import type { Checkpoint, Relay } from "./relay.js";
import type { Topics } from "./topics.js";

export interface Feed {
  readonly kafka: Kafka;
  readonly store: EventStore;
  readonly topics: Topics;
  readonly log: Log;
  readonly relay: Relay;
  /** Whether it is this worker's turn to publish. Two that think so at once only repeat each other. */
  leading(): boolean;
}

const POLL_MS = 50;
const CHECKPOINT_MS = 3000;

/** Publishes the log from its checkpoint on, while this worker leads. The checkpoint moves only past what was sent. */
export async function feedWhileLeading(feed: Feed, stop: AbortSignal): Promise<void> {
  const { kafka, store, topics, log, relay } = feed;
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

  while (await goesOn()) {
    const { last, cutShort, unreadable } = await relay.publishAfter(sent?.position);
    sent = last ?? sent;
    for (const { threadId, seq } of unreadable)
      log.note(`The feed cannot read thread ${threadId} at event ${seq}. Run council verify.`);
    log.recovered("feed");
    if (!cutShort) await pause(POLL_MS, stop);
  }
  await save();
}
