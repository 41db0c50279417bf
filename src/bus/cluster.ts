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

/** Where Java's partitioner puts a key, in a topic of this many partitions. */
export const partitionOf = (key: string, partitions: number): number =>
  partitioner({ topic: "", partitionMetadata: Array(partitions), message: { key, value: null } });
