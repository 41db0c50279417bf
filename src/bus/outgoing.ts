// What a worker publishes. Nothing here may outgrow the broker, since it would be sent again for ever.
import type { KafkaMessage } from "kafkajs";
import type { Problem } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { eventLine, type SealedEvent } from "../integrity/seal.js";
import type { ConsultationRecord } from "../projections/record-schema.js";
import type { Outgoing } from "./publisher.js";
import { type BusReply, essentials } from "./shapes.js";
import { CORRELATION_ID, FIRST_HASH, type Topics } from "./topics.js";

export const MOST_VALUE_BYTES = 900 * 1024;
/** For a key or a header that is copied from a planner's message. */
export const MOST_LABEL_BYTES = 16 * 1024;
const MOST_REASON_CHARACTERS = 2000;

const encoded = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
const shortened = (text: string): string => text.slice(0, MOST_REASON_CHARACTERS).toWellFormed();

export const correlationOf = ({ headers }: KafkaMessage): Buffer | undefined =>
  (headers?.[CORRELATION_ID] as Buffer | null | undefined) ?? undefined;

function copiedHeaders(message: KafkaMessage): Outgoing["headers"] {
  const id = correlationOf(message);
  return id ? { [CORRELATION_ID]: id.subarray(0, MOST_LABEL_BYTES) } : {};
}

const copiedKey = ({ key }: KafkaMessage): Buffer | null => key?.subarray(0, MOST_LABEL_BYTES) ?? null;

function fittedReply(reply: BusReply): Buffer {
  // Prompts alone may be too long to put in one string.
  const promptLength = reply.tasks.reduce((sum, { prompt = "" }) => sum + prompt.length, 0);
  const whole = promptLength <= MOST_VALUE_BYTES ? encoded(reply) : undefined;
  if (whole && whole.length <= MOST_VALUE_BYTES) return whole;
  const error = reply.ok ? undefined : { code: reply.error.code, message: shortened(reply.error.message) };
  const tasks = reply.tasks.map(({ packet, prompt, schema, ...heading }) => heading);
  return encoded({ ...reply, error, tasks, truncated: true });
}

export const replyMessage = (topics: Topics, asked: KafkaMessage, reply: BusReply): Outgoing => ({
  topic: topics.replies,
  key: reply.threadId ?? copiedKey(asked),
  value: fittedReply(reply),
  headers: copiedHeaders(asked),
});

export function deadLetter(topics: Topics, partition: number, message: KafkaMessage, problem: Problem): Outgoing {
  const { key, value, offset } = message;
  const cut = (value?.length ?? 0) > MOST_VALUE_BYTES || (key?.length ?? 0) > MOST_LABEL_BYTES;
  return {
    topic: topics.deadLetters,
    key: copiedKey(message),
    value: value?.subarray(0, MOST_VALUE_BYTES) ?? null,
    headers: {
      ...copiedHeaders(message),
      reason: `${problem.code}: ${shortened(problem.message)}`,
      topic: topics.commands,
      partition: String(partition),
      offset,
      ...(cut && { truncated: "true" }),
    },
  };
}

/** Drops the longest fields until the rest fit. */
function fittedRecord(record: ConsultationRecord): Buffer {
  let value = encoded(record);
  if (value.length <= MOST_VALUE_BYTES) return value;
  const longestFirst = Object.entries(record)
    .filter(([name]) => !(essentials as readonly string[]).includes(name))
    .map(([name, field]) => ({ name, size: encoded(field ?? null).length }))
    .sort((a, b) => b.size - a.size);
  const omitted: string[] = [];
  const kept: Record<string, unknown> = { ...record, truncated: true, omitted };
  for (const { name } of longestFirst) {
    delete kept[name];
    omitted.push(name);
    value = encoded(kept);
    if (value.length <= MOST_VALUE_BYTES) break;
  }
  return value;
}

export const recordMessage = ({ records }: Topics, record: ConsultationRecord, firstHash: string): Outgoing => ({
  topic: records,
  key: record.threadId,
  value: fittedRecord(record),
  headers: { [FIRST_HASH]: firstHash },
});

/** A CloudEvent in Kafka's binary mode. The value is the hashed record itself, so it holds no text. */
export const eventMessage = ({ events }: Topics, sealed: SealedEvent, event: LedgerEvent): Outgoing => ({
  topic: events,
  key: event.threadId,
  value: Buffer.from(eventLine({ ...sealed, text: undefined })),
  headers: {
    ce_specversion: "1.0",
    ce_id: event.id,
    ce_source: `/${events}`,
    ce_type: event.kind,
    ce_subject: event.threadId,
    ce_time: event.t,
    "content-type": "application/json",
  },
});
