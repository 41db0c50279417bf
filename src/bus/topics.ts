import { setTimeout as sleep } from "node:timers/promises";
import type { Admin, ITopicMetadata, Kafka } from "kafkajs";
import { refuse } from "../domain/errors.js";
import { rootCause } from "./connection.js";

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

/** Creates the missing topics, leaves the others as they were set up, and says how many partitions the commands have. */
export async function ensureTopics(kafka: Kafka, topics: Topics, partitions: number): Promise<number> {
  const admin = kafka.admin();
  try {
    await admin.connect();
    const existing = new Set(await admin.listTopics());
    const replicationFactor = Math.min(3, (await admin.describeCluster()).brokers.length);
    for (const [kind, topic] of Object.entries(topics) as [keyof Topics, string][]) {
      if (existing.has(topic)) continue;
      const config = { ...everyTopic, "min.insync.replicas": replicationFactor === 3 ? 2 : 1, ...settings[kind] };
      const configEntries = Object.entries(config).map(([name, value]) => ({ name, value: String(value) }));
      const numPartitions = kind === "deadLetters" ? 1 : partitions;
      await admin.createTopics({
        topics: [{ topic, numPartitions, replicationFactor, configEntries }],
        waitForLeaders: false,
      });
    }
    const found = await awaitLeaders(admin, Object.values(topics));
    return found.find(({ name }) => name === topics.commands)?.partitions.length ?? partitions;
  } finally {
    await admin.disconnect();
  }
}
