import { addAbortListener } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { EachBatchPayload, Kafka, OffsetsByTopicPartition, PartitionOffset } from "kafkajs";
import type { Delivery, SendReplies } from "./answer.js";

export interface Subscription {
  readonly topic: string;
  readonly group: string;
  /** Resolves once the commands are decided. Their offsets are committed once their replies are sent too. */
  handle(delivery: Delivery): Promise<SendReplies>;
  /** Told this worker's partitions, each time the group has shared them out. */
  onAssigned(partitions: readonly number[]): void;
  onHeartbeat(): void;
}

/** A delivery whose replies are on their way, while its partition's next is fetched and decided. */
interface Replying {
  readonly firstOffset: string;
  readonly sent: Promise<void>;
}

/** The least that brokers allow by default. A killed worker's partitions wait this long for another. */
const SESSION_MS = 6000;
const HEARTBEAT_MS = 1000;
const COMMIT_MS = 100;
/** In one delivery. A batch can hold a million, and reading them at one go would outlast the session. */
const MOST_MESSAGES = 2048;
/** Partitions that are handled side by side, and so share the store's commits. */
const MOST_PARTITIONS_AT_ONCE = 64;

/** Joins the consumer group once. It resolves once `stop` aborts, and rejects at any fault that kafkajs gives up on. */
export async function consume(kafka: Kafka, subscription: Subscription, stop: AbortSignal): Promise<void> {
  const { topic, group, handle } = subscription;
  const consumer = kafka.consumer({
    groupId: group,
    sessionTimeout: SESSION_MS,
    heartbeatInterval: HEARTBEAT_MS,
    maxWaitTimeInMs: 250,
    allowAutoTopicCreation: false,
    retry: { restartOnFailure: async () => false },
  });
  const underWay = new Set<AbortController>();
  const abortAll = (reason: unknown): void => {
    for (const controller of underWay) controller.abort(reason);
  };
  let latest: EachBatchPayload | undefined;
  let committing: Promise<void> | undefined;

  const replying = new Map<number, Replying>();
  const repliesEnded = (): Promise<unknown> => Promise.allSettled([...replying.values()].map(({ sent }) => sent));
  const { promise: ended, resolve: end } = Promise.withResolvers<{ error: unknown } | undefined>();

  /** kafkajs's offsets run ahead of the replies, so that it goes on fetching. */
  function answered({ topics }: OffsetsByTopicPartition): OffsetsByTopicPartition {
    const heldBack = ({ partition, offset }: PartitionOffset): PartitionOffset => ({
      partition,
      offset: String(Math.min(Number(offset), Number(replying.get(Number(partition))?.firstOffset ?? offset))),
    });
    return { topics: topics.map(({ topic, partitions }) => ({ topic, partitions: partitions.map(heldBack) })) };
  }

  // In the background, so that no fetch waits for it. A commit that fails only means a redelivery.
  function commit(): Promise<void> | undefined {
    committing ??= latest
      ?.commitOffsetsIfNecessary(answered(latest.uncommittedOffsets()))
      .catch(() => {})
      .finally(() => (committing = undefined));
    return committing;
  }

  async function deliver(delivery: Delivery): Promise<void> {
    const { partition, messages } = delivery;
    const sendReplies = await handle(delivery);
    await replying.get(partition)?.sent;
    const sent = sendReplies().then(() => void replying.delete(partition));
    replying.set(partition, { firstOffset: messages[0]?.offset as string, sent });
    // The next consumer begins at the committed offsets, and so answers these commands again.
    sent.catch((error: unknown) => end({ error }));
  }

  async function eachBatch(payload: EachBatchPayload): Promise<void> {
    const { partition, messages } = payload.batch;
    const controller = new AbortController();
    latest = payload;
    if (stop.aborted) return;
    underWay.add(controller);
    try {
      for (let from = 0; from < messages.length; from += MOST_MESSAGES) {
        controller.signal.throwIfAborted();
        const some = messages.slice(from, from + MOST_MESSAGES);
        await deliver({ partition, messages: some, signal: controller.signal });
        payload.resolveOffset(some.at(-1)?.offset as string);
      }
    } catch (error) {
      if (!stop.aborted) throw error;
    } finally {
      underWay.delete(controller);
    }
  }

  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
    subscription.onAssigned(payload.memberAssignment[topic] ?? []);
  });
  consumer.on(consumer.events.REBALANCING, commit);
  consumer.on(consumer.events.HEARTBEAT, subscription.onHeartbeat);
  consumer.on(consumer.events.CRASH, ({ payload }) => end(payload));
  using _onStop = addAbortListener(stop, () => end(undefined));
  const timers = [
    setInterval(commit, COMMIT_MS),
    // kafkajs sends none while a batch waits for the store. One that fails means that the partitions may have moved.
    setInterval(() => underWay.size > 0 && latest?.heartbeat().catch(abortAll), HEARTBEAT_MS),
  ];
  try {
    await consumer.connect();
    await consumer.subscribe({ topics: [topic], fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      eachBatchAutoResolve: false,
      partitionsConsumedConcurrently: MOST_PARTITIONS_AT_ONCE,
      eachBatch,
    });
    const fault = await ended;
    abortAll(fault?.error ?? stop.reason);
    if (fault) throw fault.error;
    while (underWay.size > 0) await sleep(10);
    await repliesEnded();
    await committing;
    await commit();
  } finally {
    timers.forEach(clearInterval);
    await consumer.disconnect().catch(() => {});
    await repliesEnded();
  }
}
