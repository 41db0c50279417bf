import { setImmediate as nextTurn } from "node:timers/promises";
import type { Kafka, Producer, TopicMessages } from "kafkajs";
import { kafkajs, rootCause } from "./connection.js";
import { backoff, pause } from "./pause.js";

export interface Outgoing {
  readonly topic: string;
  readonly key: string | Buffer | null;
  readonly value: Buffer | null;
  readonly headers: Readonly<Record<string, string | Buffer>>;
}

export interface Publisher {
  /** Resolves once every replica in sync has the messages. They keep their order, within a call and between calls. */
  publish(messages: readonly Outgoing[]): Promise<void>;
  close(): Promise<void>;
}

/** kafkajs never splits a send, and a broker takes 1 MiB for one partition. */
const MOST_REQUEST_BYTES = 1000 * 1000;
const FRAMING_BYTES = 24;

export function sizeOf({ key, value, headers }: Outgoing): number {
  let size = FRAMING_BYTES + (key?.length ?? 0) + (value?.length ?? 0);
  for (const name in headers) size += FRAMING_BYTES + name.length + Buffer.byteLength(headers[name] as string);
  return size;
}

function* requestsFor(messages: readonly Outgoing[]): Generator<TopicMessages[]> {
  let request: TopicMessages[] = [];
  let bytes = 0;
  for (const message of messages) {
    const size = sizeOf(message);
    if (bytes > 0 && bytes + size > MOST_REQUEST_BYTES) {
      yield request;
      [request, bytes] = [[], 0];
    }
    bytes += size;
    const known = request.find(({ topic }) => topic === message.topic);
    if (known) known.messages.push(message);
    else request.push({ topic: message.topic, messages: [message] });
  }
  if (bytes > 0) yield request;
}

interface Call {
  readonly messages: readonly Outgoing[];
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** Sends together all that is waiting, one request at a time. It tries each for `patienceMs`, then fails them all. */
export function createPublisher(kafka: Kafka, patienceMs: number): Publisher {
  const closing = new AbortController();
  const waiting: Call[] = [];
  let producer: Producer | undefined;
  let running: Promise<void> | undefined;

  async function discard(): Promise<void> {
    const old = producer;
    producer = undefined;
    await old?.disconnect().catch(() => {});
  }

  async function connected(): Promise<Producer> {
    if (producer) return producer;
    producer = kafka.producer({
      idempotent: true,
      maxInFlightRequests: 1,
      allowAutoTopicCreation: false,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
    try {
      await producer.connect();
      return producer;
    } catch (error) {
      await discard();
      throw error;
    }
  }

  async function send(topicMessages: TopicMessages[]): Promise<void> {
    const deadline = Date.now() + patienceMs;
    for (let failures = 0; ; failures++) {
      try {
        await (await connected()).sendBatch({ topicMessages });
        return;
      } catch (error) {
        // The same request from the same producer has the same sequence numbers, so a broker that did store it drops it.
        const { type = "" } = rootCause(error);
        if (/SEQUENCE|PRODUCER/.test(type)) await discard();
        await pause(backoff(failures), closing.signal);
        if (closing.signal.aborted || Date.now() > deadline || /AUTHORIZATION|TOO_LARGE/.test(type)) throw error;
      }
    }
  }

  async function run(): Promise<void> {
    do {
      await nextTurn();
      const calls = waiting.splice(0);
      try {
        for (const request of requestsFor(calls.flatMap(({ messages }) => messages))) await send(request);
        for (const { resolve } of calls) resolve();
      } catch (error) {
        // Another request with those numbers could be dropped as a repeat, so the next gets a new producer.
        await discard();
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
      await discard();
    },
  };
}
