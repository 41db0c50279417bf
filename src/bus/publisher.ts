import { setImmediate as nextTurn } from "node:timers/promises";
import type { Kafka } from "kafkajs";
import { rootCause } from "./connection.js";
import { backoff, pause } from "./pause.js";
import { createProducer, type Outgoing } from "./producer.js";
import { FRAMING_BYTES, sizeOf } from "./record-batch.js";

export interface Publisher {
  /** Resolves once every replica in sync has the messages. They keep their order, within a call and between calls. */
  publish(messages: readonly Outgoing[]): Promise<void>;
  close(): Promise<void>;
}

/** After this a worker starts again from its last checkpoint or offset. */
export const WORKER_PATIENCE_MS = 10_000;

/** A broker takes 1 MiB for one partition, and all of a request's messages may be for the same. */
const MOST_REQUEST_BYTES = 1000 * 1000;

function* requestsFor(messages: readonly Outgoing[]): Generator<Outgoing[]> {
  let request: Outgoing[] = [];
  let bytes = 0;
  for (const message of messages) {
    const size = sizeOf(message) + FRAMING_BYTES;
    if (bytes > 0 && bytes + size > MOST_REQUEST_BYTES) {
      yield request;
      [request, bytes] = [[], 0];
    }
    bytes += size;
    request.push(message);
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
  const producer = createProducer(kafka);
  let running: Promise<void> | undefined;

  async function send(messages: readonly Outgoing[]): Promise<void> {
    const deadline = Date.now() + patienceMs;
    const attempt = producer.prepare(messages);
    for (let failures = 0; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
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
        for (const request of requestsFor(calls.flatMap(({ messages }) => messages))) await send(request);
        for (const { resolve } of calls) resolve();
      } catch (error) {
        await producer.reset();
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
      await producer.reset();
    },
  };
}
