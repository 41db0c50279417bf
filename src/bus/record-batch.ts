// Kafka's record batch, version 2: https://kafka.apache.org/documentation/#recordbatch
// kafkajs allocates a buffer for each header and copies a batch seven times, which cost more than deciding the commands.
import { crc32c } from "@node-rs/crc32";

/** UTF-8 with one character for each byte, since strings are joined without being copied, and buffers are not. */
export type Bytes = string;

/** A value that is copied only once, into its batch. */
export interface Joined {
  readonly bytes: Bytes;
  readonly length: number;
}

export interface Message {
  readonly key: string | Buffer | null;
  readonly value: Buffer | Joined | null;
  readonly headers: Readonly<Record<string, string | Buffer>>;
}

/** What lets a broker tell a batch that it has stored already. */
export interface Stamp {
  readonly producerId: bigint;
  readonly epoch: number;
  readonly sequence: number;
}

type Field = string | Buffer | Joined | null;

const HEAD_BYTES = 61;
const CRC_AT = 17;

/** Zigzag, for the numbers that occur here: -1 and up. */
const zigzag = (number: number): number => (number < 0 ? 1 : number * 2);
const varintSize = (number: number): number => Math.ceil((32 - Math.clz32(zigzag(number) | 1)) / 7);
const lengthOf = (field: Field): number =>
  typeof field === "string" ? Buffer.byteLength(field) : (field?.length ?? -1);

function fieldSize(field: Field): number {
  const length = lengthOf(field);
  return varintSize(length) + Math.max(length, 0);
}

/** The bytes of a message's key, value and headers. Its record takes at most `FRAMING_BYTES` more. */
export function sizeOf({ key, value, headers }: Message): number {
  const names = Object.keys(headers);
  let size = fieldSize(key) + fieldSize(value) + varintSize(names.length);
  for (const name of names) size += fieldSize(name) + fieldSize(headers[name] as Field);
  return size;
}

export const FRAMING_BYTES = 12;

export function recordBatch(
  messages: readonly Message[],
  { producerId, epoch, sequence }: Stamp,
  allocate = Buffer.allocUnsafe,
): Buffer {
  const sizes = messages.map((message, place) => 2 + varintSize(place) + sizeOf(message));
  const batch = allocate(sizes.reduce((sum, size) => sum + varintSize(size) + size, HEAD_BYTES));
  const now = BigInt(Date.now());
  let at = batch.writeBigInt64BE(0n, 0); // the first offset, which the broker sets
  at = batch.writeInt32BE(batch.length - at - 4, at);
  at = batch.writeInt32BE(-1, at); // the leader's epoch, likewise
  at = batch.writeInt8(2, at) + 4; // the version, and room for the checksum
  at = batch.writeInt16BE(0, at); // no compression and no transaction
  at = batch.writeInt32BE(messages.length - 1, at);
  at = batch.writeBigInt64BE(now, batch.writeBigInt64BE(now, at)); // the first time and the last
  at = batch.writeBigInt64BE(producerId, at);
  at = batch.writeInt16BE(epoch, at);
  at = batch.writeInt32BE(sequence, at);
  at = batch.writeInt32BE(messages.length, at);

  function writeVarint(number: number): void {
    let rest = zigzag(number);
    for (; rest > 0x7f; rest >>>= 7) batch[at++] = (rest & 0x7f) | 0x80;
    batch[at++] = rest;
  }
  function writeField(field: Field): void {
    writeVarint(lengthOf(field));
    if (typeof field === "string") at += batch.write(field, at);
    else if (field) at += "bytes" in field ? batch.write(field.bytes, at, "latin1") : field.copy(batch, at);
  }
  for (const [place, { key, value, headers }] of messages.entries()) {
    writeVarint(sizes[place] as number);
    at = batch.writeInt16BE(0, at); // no attributes, and no time since the first
    writeVarint(place);
    writeField(key);
    writeField(value);
    const names = Object.keys(headers);
    writeVarint(names.length);
    for (const name of names) {
      writeField(name);
      writeField(headers[name] as Field);
    }
  }
  batch.writeUInt32BE(crc32c(batch.subarray(CRC_AT + 4)), CRC_AT);
  return batch;
}
