import type { Cluster, Kafka } from "kafkajs";
import { clusterOf, Encoder, newIdentity, partitionOf, partitionsOf, request } from "./cluster.js";
import { internal, rootCause } from "./connection.js";
import { type Message, recordBatch, type Stamp } from "./record-batch.js";

export interface Outgoing extends Message {
  readonly topic: string;
}

interface Batch {
  readonly topic: string;
  readonly partition: number;
  readonly messages: Outgoing[];
}

/** An idempotent producer on kafkajs's connections. It takes one set of messages at a time. */
export interface Producer {
  /** Gives a function that tries to store what is not stored yet. However often it fails, nothing is stored twice. */
  prepare(messages: readonly Outgoing[]): () => Promise<void>;
  /** Call on giving a set up: other messages under the same numbers could be dropped as repeats. */
  reset(): Promise<void>;
}

interface Produced {
  readonly topics: readonly { topicName: string; partitions: readonly { partition: number; errorCode: number }[] }[];
}

const PRODUCE = { apiKey: 0, apiVersion: 3, apiName: "Produce" };
const ALL_REPLICAS = -1;
const REPLICATION_MS = 20_000;
const DUPLICATE_SEQUENCE = 46;
const produced: { decode(bytes: Buffer): Promise<Produced>; parse(decoded: Produced): Promise<unknown> } = internal(
  "protocol/requests/produce/v3/response",
);

const nameOf = (topic: string, partition: number): string => `${topic}/${partition}`;

export function createProducer(kafka: Kafka): Producer {
  const sequences = new Map<string, number>();
  let cluster: Cluster = clusterOf(kafka);
  let identity: Omit<Stamp, "sequence"> | undefined;

  // One request after another is written here. Fresh memory for each would cost a page fault every 4 KiB.
  let room = Buffer.alloc(0);
  let used = 0;

  function allocate(size: number): Buffer<ArrayBuffer> {
    if (used + size > room.length) [room, used] = [Buffer.allocUnsafe(2 * (used + size)), 0];
    used += size;
    return room.subarray(used - size, used);
  }

  async function batchesOf(messages: readonly Outgoing[]): Promise<Map<string, Batch>> {
    const counts = new Map<string, number>();
    const batches = new Map<string, Batch>();
    for (const message of messages) {
      const { topic, key } = message;
      if (!counts.has(topic)) counts.set(topic, (await partitionsOf(cluster, topic)).length);
      const partition = partitionOf(String(key), counts.get(topic) as number);
      const name = nameOf(topic, partition);
      batches.get(name)?.messages.push(message) ?? batches.set(name, { topic, partition, messages: [message] });
    }
    return batches;
  }

  async function sendTo(nodeId: string, batches: readonly Batch[], unstored: Map<string, Batch>): Promise<void> {
    const broker = await cluster.findBroker({ nodeId });
    const parts: Buffer[] = [];
    const topics = [...new Set(batches.map(({ topic }) => topic))];
    parts.push(
      new Encoder().writeString(null).writeInt16(ALL_REPLICAS).writeInt32(REPLICATION_MS).writeInt32(topics.length)
        .buffer,
    );
    for (const topic of topics) {
      const ofTopic = batches.filter((batch) => batch.topic === topic);
      parts.push(new Encoder().writeString(topic).writeInt32(ofTopic.length).buffer);
      for (const { partition, messages } of ofTopic) {
        const sequence = sequences.get(nameOf(topic, partition)) ?? 0;
        const bytes = recordBatch(messages, { ...(identity as Stamp), sequence }, allocate);
        parts.push(new Encoder(7).writeInt32(partition).writeInt32(bytes.length).buffer, bytes);
      }
    }
    const answer = await produced.decode(await request(broker, PRODUCE, parts));
    for (const { topicName, partitions } of answer.topics) {
      for (const { partition, errorCode } of partitions) {
        if (errorCode !== 0 && errorCode !== DUPLICATE_SEQUENCE) continue;
        const name = nameOf(topicName, partition);
        sequences.set(name, ((sequences.get(name) ?? 0) + (unstored.get(name)?.messages.length ?? 0)) % 2 ** 31);
        unstored.delete(name);
      }
    }
    if (batches.some(({ topic, partition }) => unstored.has(nameOf(topic, partition)))) await produced.parse(answer);
  }

  async function store(unstored: Map<string, Batch>): Promise<void> {
    const byLeader = new Map<string, Batch[]>();
    for (const topic of new Set([...unstored.values()].map((batch) => batch.topic))) await partitionsOf(cluster, topic);
    for (const batch of unstored.values()) {
      const [leader = "none"] = Object.keys(cluster.findLeaderForPartitions(batch.topic, [batch.partition]));
      byLeader.get(leader)?.push(batch) ?? byLeader.set(leader, [batch]);
    }
    identity ??= await newIdentity(cluster);
    used = 0;
    // Every request must have ended before another try, which counts on the sequence numbers.
    const outcomes = await Promise.allSettled(
      [...byLeader].map(([leader, batches]) => sendTo(leader, batches, unstored)),
    );
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
    if (unstored.size > 0) throw new Error(`the broker did not answer for ${[...unstored.keys()].join(", ")}`);
  }

  async function reconnect(): Promise<void> {
    // The old connections may still be writing from it.
    room = Buffer.alloc(0);
    await cluster.disconnect().catch(() => {});
    cluster = clusterOf(kafka);
  }

  function forgetIdentity(): void {
    identity = undefined;
    sequences.clear();
  }

  return {
    prepare(messages) {
      let unstored: Map<string, Batch> | undefined;
      return async () => {
        try {
          unstored ??= await batchesOf(messages);
          await store(unstored);
        } catch (error) {
          // The broker has lost this producer's numbers, and says that it stored nothing under them.
          if (/SEQUENCE|PRODUCER/.test(rootCause(error).type ?? "")) forgetIdentity();
          await reconnect();
          throw error;
        }
      };
    },
    reset() {
      forgetIdentity();
      return reconnect();
    },
  };
}
