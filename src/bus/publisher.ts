import { setImmediate as nextTurn } from "node:timers/promises";
import type { Kafka, Producer } from "kafkajs";
import { backoff, pause } from "../handlers/pause.js";
import { partitionOf } from "./cluster.js";
import { rootCause } from "./connection.js";

export interface Outgoing {
  readonly topic: string;
  readonly key: string | Buffer | null;
  readonly value: string | Buffer | null;
  readonly headers: Readonly<Record<string, string | Buffer>>;
}

interface Publisher {
  /** Resolves once every in-sync replica has the messages. They keep their order, and a retry may repeat them. */
  publish(messages: Iterable<Outgoing>): Promise<void>;
  close(): Promise<void>;
}

/** After this a worker starts again from its last cursor or offset. */
export const WORKER_RETRY_MS = 10_000;

/** A broker takes 1 MiB for one partition, and kafkajs does not split a request. */
const MOST_REQUEST_BYTES = 1000 * 1000;
const FRAMING_BYTES = 128;

export const sizeOf = ({ key, value, headers }: Outgoing): number =>
  [key, value, ...Object.entries(headers).flat()].reduce((sum, part) => sum + Buffer.byteLength(part ?? ""), 0);

/** Lazy, so that only one request's messages are in memory, however long the tasks that small commands open. */
function* requestsFor(calls: readonly Call[]): Generator<Outgoing[]> {
  let request: Outgoing[] = [];
  let bytes = 0;
  for (const { messages } of calls) {
    for (const message of messages) {
      const size = sizeOf(message) + FRAMING_BYTES;
      if (bytes > 0 && bytes + size > MOST_REQUEST_BYTES) {
        yield request;
        [request, bytes] = [[], 0];
      }
      bytes += size;
      request.push(message);
    }
  }
  if (bytes > 0) yield request;
}

interface Call {
  readonly messages: Iterable<Outgoing>;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** Sends together all that is waiting, one request at a time. It retries each for `retryMs`, then fails them all. */
export function createPublisher(kafka: Kafka, retryMs: number): Publisher {
  const closing = new AbortController();
  const waiting: Call[] = [];
  let producer: Producer | undefined;
  let running: Promise<void> | undefined;

  async function disconnect(): Promise<void> {
    await producer?.disconnect().catch(() => {});
    producer = undefined;
  }

  /** The partitions that the request under way has messages for. */
  const unconfirmed = new Set<string>();

  async function connected(): Promise<Producer> {
    producer ??= kafka.producer({
      idempotent: true,
      maxInFlightRequests: 1,
      allowAutoTopicCreation: false,
      createPartitioner:
        () =>
        ({ topic, partitionMetadata, message }) => {
          const partition = partitionOf(String(message.key), partitionMetadata.length);
          unconfirmed.add(`${topic}/${partition}`);
          return partition;
        },
    });
    await producer.connect();
    return producer;
  }

  async function sendOnce(request: readonly Outgoing[]): Promise<void> {
    const byTopic = Map.groupBy(request, ({ topic }) => topic);
    const topicMessages = [...byTopic].map(([topic, messages]) => ({ topic, messages }));
    unconfirmed.clear();
    const confirmed = await (await connected()).sendBatch({ topicMessages });
    // kafkajs reports success without a partition whose leader moved, during a retry, to a broker that had answered.
    for (const { topicName, partition } of confirmed) unconfirmed.delete(`${topicName}/${partition}`);
    if (unconfirmed.size > 0) throw new Error(`no broker confirmed ${[...unconfirmed].join(", ")}`);
  }

  async function send(request: readonly Outgoing[]): Promise<void> {
    const deadline = Date.now() + retryMs;
    for (let failures = 0; ; failures++) {
      try {
        return await sendOnce(request);
      } catch (error) {
        // kafkajs reuses a failed request's sequence numbers, so the broker could drop other messages as repeats.
        await disconnect();
        if (/AUTHORIZATION|TOO_LARGE/.test(rootCause(error).type ?? "")) throw error;
        await pause(backoff(failures), closing.signal);
        if (closing.signal.aborted || Date.now() > deadline) throw error;
      }
    }
  }

  async function run(): Promise<void> {
    await nextTurn();
    do {
      const calls = waiting.splice(0);
      try {
        for (const request of requestsFor(calls)) await send(request);
        for (const { resolve } of calls) resolve();
      } catch (error) {
        for (const { reject } of calls.concat(waiting.splice(0))) reject(error);
      }
    } while (waiting.length > 0);
    running = undefined;
  }

  return {
    publish: (messages) =>
      new Promise((resolve, reject) => {
        waiting.push({ messages, resolve, reject });
        running ??= run();
      }),
    async close() {
      closing.abort();
      await running;
      await disconnect();
    },
  };
}
