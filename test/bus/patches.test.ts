import { createRequire } from "node:module";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { quietIdleConnections, replaceDecoders } from "../../src/bus/patches.js";

const internal = (path) => createRequire(import.meta.url)(`kafkajs/src/${path}.js`);
const [Decoder, Encoder, Record] = ["decoder", "encoder", "recordBatch/record/v0/index"].map((path) =>
  internal(`protocol/${path}`),
);
const theirRecord = internal("protocol/recordBatch/record/v0/decoder");
replaceDecoders();
const ourRecord = internal("protocol/recordBatch/record/v0/decoder");

async function batchOf(records) {
  return (await internal("protocol/recordBatch/v0/index").RecordBatch({ records })).buffer;
}
const fetched = (bytes) =>
  internal("protocol/requests/fetch/v4/decodeMessages")(new Decoder(new Encoder().writeBytes(bytes).buffer));
const empty = { key: null, value: null, headers: {} };

// Missing ids are made from the offset and the timestamp, so these must never be spelled another way.
test("a record is read as kafkajs reads it", async () => {
  const bytes = fc.uint8Array().map(Buffer.from);
  const record = fc.record({
    key: fc.option(bytes),
    value: fc.option(bytes),
    headers: fc.dictionary(fc.stringMatching(/^h-\w*$/), bytes),
    offsetDelta: fc.nat(1_000_000),
    timestampDelta: fc.integer({ min: -100_000, max: 100_000 }),
  });
  const context = fc.record({
    firstOffset: fc.nat().map((n) => String(n * 1000)),
    firstTimestamp: fc.constant("1800000000000"),
    maxTimestamp: fc.constant("1800000000777"),
    timestampType: fc.constantFrom(0, 1),
    isControlBatch: fc.boolean(),
  });
  const property = fc.property(record, context, (fields, batch) => {
    const body = new Decoder(Record(fields).buffer).readVarIntBytes();
    const { magicByte, attributes, ...theirs } = theirRecord(new Decoder(body), batch);
    expect(ourRecord(new Decoder(body), batch)).toEqual(theirs);
  });
  await fc.assert(property, { seed: 4, numRuns: 200 });
});

test("a batch of 200,000 messages is read, and a batch that the fetch cut off is left for the next", async () => {
  const cut = (await batchOf(Array(50).fill(Record(empty)))).subarray(0, 100);
  const messages = await fetched(
    Buffer.concat([
      await batchOf([...Array(199_999).fill(Record(empty)), Record({ ...empty, offsetDelta: 199_999 })]),
      cut,
    ]),
  );
  expect([messages.length, messages.at(-1).offset]).toEqual([200_000, "199999"]);
});

test("a message with 200,000 headers is read", async () => {
  const body = new Encoder().writeInt8(0).writeVarLong(0).writeVarInt(0).writeVarInt(-1).writeVarInt(-1);
  body.writeVarInt(200_000);
  for (let n = 0; n < 200_000; n++) body.writeVarIntString(`h${n}`).writeVarIntBytes("x");
  const [message] = await fetched(await batchOf([new Encoder().writeVarIntBytes(body.buffer)]));
  expect([Object.keys(message.headers).length, String(message.headers.h199999)]).toEqual([200_000, "x"]);
});

test("an idle connection sets no timer, and a request that was throttled still leaves", async () => {
  quietIdleConnections();
  const queue = new (internal("network/requestQueue/index"))({ logger: { debug() {} } });
  const sendRequest = vi.fn();
  queue.maybeThrottle(100);
  queue.push({ entry: { correlationId: 1 }, expectResponse: true, sendRequest });
  expect(sendRequest).not.toHaveBeenCalled();
  await vi.waitUntil(() => sendRequest.mock.calls.length === 1, 60_000);
  expect(queue.throttleCheckTimeoutId).toBeNull();
});
