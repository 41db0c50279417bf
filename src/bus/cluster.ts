// The two things for which this reaches beneath kafkajs's consumers and producers. Its version is pinned for them.
import { hash } from "node:crypto";
import type { Cluster, Kafka } from "kafkajs";
import { kafkajs } from "./connection.js";

/** Connections to the brokers, with no consumer group. kafkajs hands them only to a consumer's assigner. */
export function clusterOf(kafka: Kafka): Cluster {
  let found: Cluster | undefined;
  kafka.consumer({
    groupId: "never-joined",
    allowAutoTopicCreation: false,
    readUncommitted: true,
    partitionAssigners: [
      (given) => {
        found = given.cluster;
        return kafkajs.PartitionAssigners.roundRobin(given);
      },
    ],
  });
  return found as Cluster;
}

/** Connects if need be, and gives the numbers of a topic's partitions. */
export async function partitionsOf(cluster: Cluster, topic: string): Promise<number[]> {
  await cluster.connect();
  await cluster.addTargetTopic(topic);
  await cluster.refreshMetadataIfNecessary();
  return cluster.findTopicPartitionMetadata(topic).map(({ partitionId }) => partitionId);
}

const partitioner = kafkajs.Partitioners.DefaultPartitioner();

/** Where a thread's messages go, in a topic of this many partitions. */
export const partitionOf = (threadId: string, partitions: number): number =>
  partitioner({ topic: "", partitionMetadata: new Array(partitions), message: { key: threadId, value: null } });

interface BrokerInternals {
  readonly versions: Record<number, { readonly maxVersion: number } | undefined>;
  readonly connectionPool: { send(request: object): Promise<Buffer> };
}

const METADATA = 3;
const FIRST_WITH_TOPIC_IDS = 10;
const ID_BYTES = 16;

/**
 * Names this incarnation of a topic: one that is made again, or is in another cluster, counts its offsets afresh and
 * has another id. kafkajs predates topic ids, so the request is written here. Before Kafka 2.8, the cluster's id must do.
 */
export async function topicIdOf(kafka: Kafka, topic: string): Promise<string> {
  const cluster = clusterOf(kafka);
  try {
    await partitionsOf(cluster, topic);
    const nodeId = String(cluster.findTopicPartitionMetadata(topic)[0]?.leader);
    const broker = await cluster.findBroker({ nodeId });
    const { versions, connectionPool } = broker as unknown as BrokerInternals;
    if ((versions[METADATA]?.maxVersion ?? 0) >= FIRST_WITH_TOPIC_IDS) {
      const name = Buffer.concat([Buffer.of(topic.length + 1), Buffer.from(topic)]);
      // No header tags; a list of one topic, with no id, its name and no tags; three flags that are off; no tags.
      const body = Buffer.concat([Buffer.of(0, 2), Buffer.alloc(ID_BYTES), name, Buffer.alloc(5)]);
      const encode = async (): Promise<object> => ({ buf: body, buffer: body });
      const unchanged = (bytes: Buffer): Buffer => bytes;
      const response = await connectionPool.send({
        request: { apiKey: METADATA, apiVersion: FIRST_WITH_TOPIC_IDS, apiName: "Metadata", encode },
        response: { decode: unchanged, parse: unchanged },
      });
      // A topic is answered with an error code of zero, its name, and its id.
      const at = response.lastIndexOf(Buffer.concat([Buffer.alloc(2), name]));
      if (at < 0) throw new Error(`the broker does not know ${topic}`);
      const id = response.subarray(at + 2 + name.length).subarray(0, ID_BYTES);
      if (id.some(Boolean)) return id.toString("hex");
    }
    const { clusterId } = (await broker.metadata([topic])) as unknown as { clusterId: string };
    return hash("sha256", `${clusterId}/${topic}`).slice(0, ID_BYTES * 2);
  } finally {
    await cluster.disconnect();
  }
}
