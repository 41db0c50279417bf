// Mends for faults of kafkajs that no setting avoids. They are the only use of its private modules, for which its
// version is pinned.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const pathOf = (module: string): string => require.resolve(`kafkajs/src/${module}.js`);
const internal = <Module>(module: string): Module => require(pathOf(module));

/** Takes effect in those of kafkajs's modules that it has yet to load. */
function replaceInternal(module: string, replacement: unknown): void {
  internal(module);
  (require.cache[pathOf(module)] as NodeJS.Module).exports = replacement;
}

interface Decoder {
  canReadBytes(length: number): boolean;
  readBytes(length: number): Buffer;
  readInt8(): number;
  readInt32(): number;
  readVarInt(): number;
  readVarLong(): { readonly value: bigint };
  readVarIntBytes(): Buffer | null;
  readVarIntString(): string | null;
}

interface BatchContext {
  readonly firstOffset: string;
  readonly firstTimestamp: string;
  readonly maxTimestamp: string;
  readonly timestampType: number;
  readonly isControlBatch: boolean;
}

const LOG_APPEND_TIME = 1;
const MAGIC_AT = 16;
const LEAST_BATCH_BYTES = 49;

const Decoder: new (bytes: Buffer) => Decoder = internal("protocol/decoder");
const decodeOldFormat: (from: Decoder, size: number) => Promise<object[]> = internal("protocol/messageSet/decoder");

/** kafkajs copies all the headers for each one that it reads. Of a header that is repeated, this keeps the first. */
function decodeRecord(decoder: Decoder, batchContext: BatchContext): object {
  const { firstOffset, firstTimestamp, maxTimestamp, timestampType, isControlBatch } = batchContext;
  decoder.readInt8();
  const elapsed = decoder.readVarLong().value;
  const timestamp = timestampType === LOG_APPEND_TIME ? maxTimestamp : String(BigInt(firstTimestamp) + elapsed);
  const offset = String(Number(firstOffset) + decoder.readVarInt());
  const [key, value] = [decoder.readVarIntBytes(), decoder.readVarIntBytes()];
  const headers: Record<string, Buffer | null> = Object.create(null);
  for (let left = decoder.readVarInt(); left > 0; left--) {
    const [name, header] = [String(decoder.readVarIntString()), decoder.readVarIntBytes()];
    if (!(name in headers)) headers[name] = header;
  }
  return { timestamp, offset, key, value, headers, isControlRecord: isControlBatch, batchContext };
}

/** kafkajs passes a batch's messages as arguments, and about 120,000 overflow the stack. */
async function decodeMessages(response: Decoder): Promise<object[]> {
  const size = response.readInt32();
  if (size <= 0 || !response.canReadBytes(size)) return [];
  const bytes = response.readBytes(size);
  const decoder = new Decoder(bytes);
  if (bytes.readInt8(MAGIC_AT) !== 2) return decodeOldFormat(decoder, size);
  // Loaded late, so that it finds the record's decoder replaced.
  const decodeBatch: (from: Decoder) => Promise<{ records: object[] }> = internal("protocol/recordBatch/v0/decoder");
  const messages: object[] = [];
  try {
    while (decoder.canReadBytes(LEAST_BATCH_BYTES))
      for (const record of (await decodeBatch(decoder)).records) messages.push(record);
  } catch (error) {
    // A fetch may end within a batch.
    if ((error as Error).name !== "KafkaJSPartialMessageError") throw error;
  }
  return messages;
}

/**
 * Two decoders fail on input that a broker accepts, and would then stop a worker at that offset for good. Call this in a
 * worker's process alone, and before its first fetch, when kafkajs loads them.
 */
export function replaceDecoders(): void {
  replaceInternal("protocol/recordBatch/record/v0/decoder", decodeRecord);
  replaceInternal("protocol/requests/fetch/v4/decodeMessages", decodeMessages);
}

interface RequestQueue {
  readonly pending: readonly unknown[];
  scheduleCheckPendingRequests(): void;
}

/** An empty queue of requests sets itself a negative timer for ever, so each connection spins and Node prints a warning. */
export function quietIdleConnections(): void {
  const { prototype } = internal<{ prototype: RequestQueue }>("network/requestQueue/index");
  const schedule = prototype.scheduleCheckPendingRequests;
  prototype.scheduleCheckPendingRequests = function (this: RequestQueue) {
    if (this.pending.length > 0) schedule.call(this);
  };
}
