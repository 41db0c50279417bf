// Where the bus reaches beneath kafkajs's consumers, to its connections. Its version is pinned for this.
import { hash } from "node:crypto";
import type { Socket } from "node:net";
import type { Broker, Cluster, Kafka } from "kafkajs";
import { internal, kafkajs } from "./connection.js";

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

interface Fields {
  readonly buffer: Buffer;
  writeInt16(value: number): Fields;
  writeInt32(value: number): Fields;
  writeString(value: string | null): Fields;
}

export const Encoder: new (bytes?: number) => Fields = internal("protocol/encoder");

interface Api {
  readonly apiKey: number;
  readonly apiVersion: number;
  readonly apiName: string;
}

interface Connection {
  readonly clientId: string;
  readonly socket: Socket;
  readonly requestQueue: { push(request: object): void };
  /** Does nothing while it is signed in, or where it need not be. */
  authenticate(): Promise<void>;
  failIfNotConnected(): void;
  nextCorrelationId(): number;
}

interface BrokerInternals {
  readonly versions: Record<number, { readonly maxVersion: number } | undefined>;
  readonly connectionPool: { getConnection(): Promise<Connection> };
}

const internalsOf = (broker: Broker): BrokerInternals => broker as unknown as BrokerInternals;

/**
 * Sends a request whose body is ready, over a connection that kafkajs has secured and signed in. Its own `send` would
 * copy the body twice.
 */
export async function request(broker: Broker, api: Api, body: readonly Buffer[]): Promise<Buffer> {
  const connection = await internalsOf(broker).connectionPool.getConnection();
  await connection.authenticate();
  connection.failIfNotConnected();
  const { socket, clientId } = connection;
  const correlationId = connection.nextCorrelationId();
  const head = new Encoder(63)
    .writeInt32(0)
    .writeInt16(api.apiKey)
    .writeInt16(api.apiVersion)
    .writeInt32(correlationId)
    .writeString(clientId).buffer;
  head.writeInt32BE(body.reduce((size, part) => size + part.length, head.length - 4));
  function sendRequest(): void {
    socket.cork();
    for (const part of [head, ...body]) socket.write(part);
    socket.uncork();
  }
  const { payload } = await new Promise<{ payload: Buffer }>((resolve, reject) =>
    connection.requestQueue.push({
      entry: { ...api, correlationId, resolve, reject },
      expectResponse: true,
      sendRequest,
    }),
  );
  return payload;
}

/** The first version with topic ids. */
const METADATA = { apiKey: 3, apiVersion: 10, apiName: "Metadata" };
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
    if ((internalsOf(broker).versions[METADATA.apiKey]?.maxVersion ?? 0) >= METADATA.apiVersion) {
      const name = Buffer.concat([Buffer.of(topic.length + 1), Buffer.from(topic)]);
      // No header tags; a list of one topic, with no id, its name and no tags; three flags that are off; no tags.
      const body = [Buffer.of(0, 2), Buffer.alloc(ID_BYTES), name, Buffer.alloc(5)];
      const response = await request(broker, METADATA, body);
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
