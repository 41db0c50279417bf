import * as fc from "fast-check";
import { expect, test } from "vitest";
import { partitionOf } from "../../src/bus/cluster.js";
import { kafkajs } from "../../src/bus/connection.js";
import { readMessage } from "../../src/bus/incoming.js";
import { deadLetter, MOST_VALUE_BYTES, replyMessage } from "../../src/bus/outgoing.js";
import { sizeOf } from "../../src/bus/publisher.js";
import { topicsOf } from "../../src/bus/topics.js";

const seeded = { seed: 4, numRuns: 200 };
const bytes = fc
  .oneof(
    fc.uint8Array(),
    fc.nat(20_000).map((length) => new Uint8Array(length)),
  )
  .map(Buffer.from);
const message = (value, more = {}) => ({ key: null, value, offset: "7", timestamp: "1000", headers: {}, ...more });

test("a key goes to the partition that Java's partitioner gives it", async () => {
  const java = kafkajs.Partitioners.JavaCompatiblePartitioner();
  const property = fc.property(fc.string({ minLength: 1 }), fc.integer({ min: 1, max: 100 }), (key, count) => {
    expect(partitionOf(key, count)).toBe(java({ partitionMetadata: Array(count).fill({}), message: { key } }));
  });
  await fc.assert(property, seeded);
});

test("any bytes give an object with an id, or a refusal", async () => {
  const property = fc.property(fc.option(fc.oneof(bytes, fc.json().map(Buffer.from))), (value) => {
    const { command, problem } = readMessage("topic", 0, message(value));
    if (problem) expect(problem.code).toBe("INVALID_COMMAND");
    else expect(command.id ?? undefined).toBeDefined();
  });
  await fc.assert(property, seeded);
});

test("missing ids depend on the message's place and on nothing else", () => {
  const convene = Buffer.from('{"type":"convene","id":null}');
  const read = (topic, partition, more) => readMessage(topic, partition, message(convene, more)).command;
  expect(read("a", 0)).toEqual(read("a", 0));
  const all = [
    read("a", 0),
    read("b", 0),
    read("a", 1),
    read("a", 0, { offset: "8" }),
    read("a", 0, { timestamp: "1" }),
  ];
  expect(new Set(all.flatMap(({ id, threadId }) => [id, threadId])).size).toBe(10);
  expect(readMessage("a", 0, message(Buffer.from('{"type":"propose","id":"mine"}'))).command).toEqual({
    type: "propose",
    id: "mine",
  });
});

test("nothing that a planner sends makes a reply or a dead letter outgrow the broker", () => {
  const huge = Buffer.alloc(3_000_000, "é");
  const asked = message(huge, { key: huge, headers: { "correlation-id": huge } });
  const error = { code: "INVALID_COMMAND", message: String(huge), path: String(huge) };
  const reply = replyMessage(topicsOf(), asked, { id: null, threadId: null, ok: false, error, tasks: [] });
  expect(JSON.parse(reply.value)).toMatchObject({ truncated: true, error: { code: "INVALID_COMMAND" } });
  for (const outgoing of [reply, deadLetter(topicsOf(), 0, asked, error)])
    expect(sizeOf(outgoing)).toBeLessThan(1_000_000);
});

test("a reply is whole up to the limit in bytes, and has only its tasks' headings beyond it", () => {
  const reply = { id: "c", threadId: "t", ok: true, status: "open", clearance: "pending", events: [] };
  const heading = { type: "propose", actor: "ash", round: 1 };
  const withPrompt = (prompt) => ({ ...reply, tasks: [{ ...heading, packet: {}, prompt, schema: {} }] });
  const valueWith = (prompt) => replyMessage(topicsOf(), {}, withPrompt(prompt)).value;
  const fitting = "é".repeat(1000) + "x".repeat(MOST_VALUE_BYTES - valueWith("é".repeat(1000)).length);
  expect(valueWith(fitting).length).toBe(MOST_VALUE_BYTES);
  expect(JSON.parse(valueWith(fitting))).toEqual(withPrompt(fitting));
  expect(JSON.parse(valueWith(`${fitting}x`))).toEqual({ ...reply, tasks: [heading], truncated: true });
});
