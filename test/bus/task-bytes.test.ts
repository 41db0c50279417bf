import fc from "fast-check";
import { expect, test } from "vitest";
import { MOST_VALUE_BYTES, replyMessage } from "../../src/bus/outgoing.js";
import { recordBatch } from "../../src/bus/record-batch.js";
import { createTaskWriter } from "../../src/bus/task-bytes.js";
import { topicsOf } from "../../src/bus/topics.js";
import { jsonString, jsonText } from "../../src/domain/json-text.js";
import { taskOf } from "../../src/domain/next.js";
import { owedIn } from "../../src/handlers/queries/tasks.js";
import { briefs, player, WORDS } from "../properties/random-council.js";
import { openTestLedger } from "../support/ledger.js";

const seeded = { seed: 4, numRuns: 300 };
// The bytes of Å and … hold 0x85, which as a character would be a line break.
const awkward = fc.constantFrom(...'"\\\n\r\t\0\x1f\x7f\u0085\u2028\u2029Å…é语🙂', "\ud83d", "\ude42", "\\n", "$&");
const text = fc
  .array(fc.oneof(awkward, fc.string(), fc.constant("Long enough for the fast way. ".repeat(4))), { maxLength: 6 })
  .map((parts) => parts.join(""));
const { value: data } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    text,
    fc.constantFrom(null, undefined, true),
    fc.double(),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(text, tie("value"), { maxKeys: 3 }),
  ),
}));

const utf8 = new TextDecoder("utf-8", { fatal: true });
const parsed = (bytes) => JSON.parse(utf8.decode(Buffer.from(bytes, "latin1")));
/** As it lies in a batch, where only the count of its headers follows it. */
const storedValue = (message) =>
  recordBatch([message], { producerId: 1n, epoch: 0, sequence: 0 }).subarray(-1 - message.value.length, -1);
const asSent = (value) => JSON.parse(JSON.stringify(value));
const turnWith = (brief, material = {}, instructions = ["Do it."], schema = {}) => ({
  heading: { type: "propose", actor: "ash", round: 1, key: "propose-1-0", phase: "Pass 1", label: "ash: propose" },
  assignment: { brief, material, instructions, schema },
});

test("JSON is laid out exactly as JSON.stringify does it", () => {
  const property = fc.property(fc.array(data), (value) => {
    expect(jsonText(value, jsonString)).toBe(JSON.stringify(value));
    expect(jsonText(value, jsonString, "\n")).toBe(JSON.stringify(value, null, 1));
  });
  fc.assert(property, seeded);
});

test("a task's bytes are the JSON of that task, whatever its text and whatever was written before", () => {
  const write = createTaskWriter();
  const fields = fc.record({ one: data, other: text }, { requiredKeys: [] });
  const property = fc.property(fields, fields, fc.array(text), fields, (...parts) => {
    const turn = turnWith(...parts);
    expect(parsed(write(turn))).toEqual(asSent(taskOf(turn)));
  });
  fc.assert(property, seeded);
});

test.each(Object.keys(briefs))("so are those of every task in random %s councils", async (protocol) => {
  const numbers = fc.noBias(fc.infiniteStream(fc.noBias(fc.nat())));
  const property = fc.asyncProperty(briefs[protocol], numbers, text, async (brief, stream, ending) => {
    const ledger = await openTestLedger();
    const [play, write] = [player((below) => stream.next().value % below), createTaskWriter()];
    await ledger.play(brief);
    for (let tasks = await ledger.tasks(); tasks.length > 0; tasks = await ledger.tasks()) {
      expect(owedIn("t", await ledger.log()).turns.map((turn) => parsed(write(turn)))).toEqual(tasks);
      const lengthen = (name, value) => (name !== "id" && value?.match?.(WORDS) ? value + ending : value);
      await ledger.send(JSON.parse(JSON.stringify(play(tasks)), lengthen));
    }
    await ledger.engine.close();
  });
  await fc.assert(property, { ...seeded, numRuns: 12 });
});

test("a writer that has had to forget still gives the same bytes", () => {
  const write = createTaskWriter();
  const turns = Array.from({ length: 12 }, (_, n) => turnWith({ question: `${n} "é"\n`.repeat(20_000) }));
  expect([...turns, ...turns].filter((turn) => write(turn) !== createTaskWriter()(turn))).toHaveLength(0);
});

test("a reply is whole up to the limit in bytes, and has only its tasks' headings beyond it", () => {
  const reply = {
    id: "c",
    threadId: "t",
    ok: true,
    duplicate: false,
    status: "open",
    clearance: "pending",
    events: [],
  };
  function valueWith(instruction) {
    const answer = { ...reply, turns: [turnWith({}, {}, [instruction])] };
    return storedValue(replyMessage(topicsOf(), {}, answer, createTaskWriter()));
  }
  const fitting = "é".repeat(1000) + "x".repeat(MOST_VALUE_BYTES - valueWith("é".repeat(1000)).length);
  expect(valueWith(fitting).length).toBe(MOST_VALUE_BYTES);
  expect(JSON.parse(valueWith(fitting))).toEqual({ ...reply, tasks: [taskOf(turnWith({}, {}, [fitting]))] });
  expect(JSON.parse(valueWith(`${fitting}x`))).toEqual({ ...reply, tasks: [turnWith({}).heading], truncated: true });
});
