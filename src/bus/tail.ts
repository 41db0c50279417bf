import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster, Kafka, KafkaMessage } from "kafkajs";
import { backoff, pause } from "../handlers/pause.js";
import { clusterOf, partitionsOf } from "./cluster.js";
import { rootCause } from "./connection.js";

/** For each partition, the offset of the next message to read. */
export type Offsets = Map<number, number>;

export interface Reader {
  /** The partitions to read and where. The tail moves these on, and its owner may change them at any time. */
  readonly offsets: Offsets;
  /** Called after every fetch, even an empty one. `atEnd` means that nothing later was there. */
  read(partition: number, messages: readonly KafkaMessage[], atEnd: boolean): void;
  onFault(error: unknown): void;
}

interface Fetched {
  readonly partition: number;
  readonly highWatermark: string;
  readonly messages: readonly (KafkaMessage & { readonly isControlRecord?: boolean })[];
}

const WAIT_MS = 200;
const PARTITION_BYTES = 1024 * 1024;

export async function offsetsAt(cluster: Cluster, topic: string, edge: "start" | "end"): Promise<Offsets> {
  const partitions = (await partitionsOf(cluster, topic)).map((partition) => ({ partition }));
  const [found] = await cluster.fetchTopicsOffset([{ topic, partitions, fromBeginning: edge === "start" }]);
  return new Map(found?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
}

async function fetchFrom(cluster: Cluster, topic: string, nodeId: string, reader: Reader): Promise<void> {
  const { offsets } = reader;
  const led = cluster.findLeaderForPartitions(topic, [...offsets.keys()])[nodeId] ?? [];
  const asked = new Map(led.map((partition) => [partition, offsets.get(partition) as number]));
  if (asked.size === 0) return sleep(WAIT_MS / 10);
  const partitions = [...asked].map(([partition, offset]) => ({
    partition,
    fetchOffset: String(offset),
    maxBytes: PARTITION_BYTES,
  }));
  const broker = await cluster.findBroker({ nodeId });
  const { responses } = await broker.fetch({
    maxWaitTime: WAIT_MS,
    isolationLevel: 0,
    topics: [{ topic, partitions }],
  });
  for (const response of responses as { partitions: Fetched[] }[]) {
    for (const { partition, highWatermark, messages } of response.partitions) {
      const from = asked.get(partition) as number;
      if (offsets.get(partition) !== from) continue;
      const next = Math.max(from, Number(messages.at(-1)?.offset ?? -1) + 1);
      offsets.set(partition, next);
      const fresh = messages.filter(({ offset, isControlRecord }) => Number(offset) >= from && !isControlRecord);
      reader.read(partition, fresh, next >= Number(highWatermark));
    }
  }
}

/** Moves to its partition's start each offset whose message has expired, or whose topic was made again. */
async function bringInRange(cluster: Cluster, topic: string, offsets: Offsets): Promise<void> {
  const [starts, ends] = [await offsetsAt(cluster, topic, "start"), await offsetsAt(cluster, topic, "end")];
  for (const [partition, offset] of offsets) {
    const start = starts.get(partition) ?? 0;
    if (offset < start || offset > (ends.get(partition) ?? 0)) offsets.set(partition, start);
  }
}

/** One set of connections, with a loop for each broker, until a fault, such as a leader that has moved. */
async function follow(cluster: Cluster, topic: string, reader: Reader, stop: AbortSignal): Promise<void> {
  await partitionsOf(cluster, topic);
  const nodeIds = cluster.getNodeIds().map(String);
  if (cluster.findTopicPartitionMetadata(topic).some(({ leader }) => !nodeIds.includes(String(leader))))
    throw new Error(`a partition of ${topic} has no leader`);
  let fault: unknown;
  await Promise.all(
    nodeIds.map(async (nodeId) => {
      try {
        while (!stop.aborted && !fault) await fetchFrom(cluster, topic, nodeId, reader);
      } catch (error) {
        fault ??= error;
      }
    }),
  );
  if (!fault) return;
  if (rootCause(fault).name !== "KafkaJSOffsetOutOfRange") throw fault;
  await bringInRange(cluster, topic, reader.offsets);
}

/**
 * Reads a topic until `stop` aborts, through any fault. It joins no group: a planner's reader lives briefly, must miss
 * nothing from its first moment, and should leave nothing behind on the broker.
 */
export async function tail(kafka: Kafka, topic: string, reader: Reader, stop: AbortSignal): Promise<void> {
  for (let failures = 0; !stop.aborted;) {
    const cluster = clusterOf(kafka);
    const began = Date.now();
    try {
      await follow(cluster, topic, reader, stop);
    } catch (error) {
      if (Date.now() - began > 10_000) failures = 0;
      reader.onFault(error);
      await pause(backoff(failures++), stop);
    } finally {
      await cluster.disconnect().catch(() => {});
    }
  }
}
