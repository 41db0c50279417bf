import { setTimeout as sleep } from "node:timers/promises";
import type { Admin, ITopicConfig, ITopicMetadata, Kafka } from "kafkajs";
import { refuse } from "../domain/errors.js";
import { kafkajs, rootCause } from "./connection.js";

export interface Topics {
  readonly commands: string;
  readonly replies: string;
  readonly records: string;
  readonly events: string;
  readonly deadLetters: string;
}

export const CORRELATION_ID = "correlation-id";
/** On a command, with the value `none`: its sender has no use for tasks, which are most of a reply's bytes. */
export const TASKS = "tasks";
/** On a record: the hash of its thread's first event, which tells it from a namesake in another ledger. */
export const FIRST_HASH = "first-hash";

export function topicsOf(prefix = "council"): Topics {
  if (!/^[A-Za-z0-9][\w.-]{0,99}$/.test(prefix))
    refuse("INVALID_USAGE", "A prefix is 1 to 100 letters, digits or . _ -, starting with a letter or digit.");
  return {
    commands: `${prefix}.commands`,
    replies: `${prefix}.replies`,
    records: `${prefix}.records`,
    events: `${prefix}.events`,
    deadLetters: `${prefix}.dead-letters`,
  };
}

const HOUR = 3_600_000;
/** Kafka cannot erase, so text expires. It deletes only whole segments, and goes by the messages' own times. */
const holdsText = { "retention.ms": 7 * 24 * HOUR, "segment.ms": HOUR, "message.timestamp.type": "LogAppendTime" };
const everyTopic = { "cleanup.policy": "delete", "max.message.bytes": 1_048_588 };

const settings: Record<keyof Topics, object> = {
  // The broker unpacks each batch and refuses a huge one, so that no small message can swell to fill a worker's memory.
  commands: { ...holdsText, "compression.type": "uncompressed", "max.message.bytes": 8 * 1024 * 1024 },
  replies: holdsText,
  records: holdsText,
  events: { "retention.ms": -1 },
  deadLetters: holdsText,
};

async function awaitLeaders(admin: Admin, topics: string[]): Promise<ITopicMetadata[]> {
  for (let tries = 0; tries < 300; tries++) {
    try {
      const found = await admin.fetchTopicMetadata({ topics });
      if (found.topics.every(({ partitions }) => partitions.every(({ leader }) => leader >= 0))) return found.topics;
    } catch (error) {
      if (!/UNKNOWN_TOPIC|LEADER_NOT/.test(rootCause(error).type ?? "")) throw error;
    }
    await sleep(100);
  }
  return refuse("STORE_UNAVAILABLE", `Not every partition of ${topics.join(", ")} has a leader. Check the brokers.`);
}

const MOST_REPLICAS = 3;

/**
 * A cluster lists only the brokers that are up. The replicas that it keeps of consumers' offsets show how many it is
 * meant to have, if this user may read that setting.
 */
async function leastReplicas(admin: Admin, brokers: readonly { nodeId: number }[]): Promise<number> {
  const name = String(brokers[0]?.nodeId);
  const resource = {
    type: kafkajs.ConfigResourceTypes.BROKER,
    name,
    configNames: ["offsets.topic.replication.factor"],
  };
  const described = await admin.describeConfigs({ resources: [resource], includeSynonyms: false }).catch((error) => {
    if (!/AUTHORIZATION/.test(rootCause(error).type ?? "")) throw error;
  });
  const configured = Number(described?.resources[0]?.configEntries[0]?.configValue ?? 1);
  return Math.min(MOST_REPLICAS, Math.max(brokers.length, configured));
}

/** Asks for the most replicas first, since Kafka will place one on a broker that it knows and that is down. */
async function createTopic(admin: Admin, topic: ITopicConfig, config: object, least: number): Promise<void> {
  for (let replicationFactor = MOST_REPLICAS; replicationFactor >= least; replicationFactor--) {
    const entries = Object.entries({ ...config, "min.insync.replicas": replicationFactor === MOST_REPLICAS ? 2 : 1 });
    const configEntries = entries.map(([name, value]) => ({ name, value: String(value) }));
    try {
      await admin.createTopics({ topics: [{ ...topic, replicationFactor, configEntries }], waitForLeaders: false });
      return;
    } catch (error) {
      if (rootCause(error).type !== "INVALID_REPLICATION_FACTOR") throw error;
    }
  }
  refuse(
    "STORE_UNAVAILABLE",
    `Too few of Kafka's brokers are up to keep ${least} replicas of ${topic.topic}. Start the others.`,
  );
}

/** Creates the missing topics, and leaves the others as they were set up. Gives the commands' number of partitions. */
export async function ensureTopics(
  kafka: Kafka,
  topics: Topics,
  partitions: number,
): Promise<{ clusterId: string; partitions: number }> {
  const admin = kafka.admin();
  try {
    await admin.connect();
    const existing = new Set(await admin.listTopics());
    const { brokers, clusterId } = await admin.describeCluster();
    for (const [kind, topic] of Object.entries(topics) as [keyof Topics, string][]) {
      if (existing.has(topic)) continue;
      const numPartitions = kind === "deadLetters" ? 1 : partitions;
      const config = { ...everyTopic, ...settings[kind] };
      await createTopic(admin, { topic, numPartitions }, config, await leastReplicas(admin, brokers));
    }
    const commands = (await awaitLeaders(admin, Object.values(topics))).find(({ name }) => name === topics.commands);
    return { clusterId, partitions: commands?.partitions.length ?? partitions };
  } finally {
    await admin.disconnect();
  }
}
