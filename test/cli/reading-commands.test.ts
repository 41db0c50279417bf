import { Readable } from "node:stream";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sendStream } from "../../src/cli/send-stream.js";

/** What a file gives, read in chunks of `size` bytes: each value, or the code and line of its refusal. */
async function read(file, size = 65536) {
  const bytes = Buffer.from(file);
  const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
    bytes.subarray(n * size, (n + 1) * size),
  );
  const results = [];
  for await (const replies of sendStream(Readable.from(chunks), async (value) => ({ ok: true, value }))) {
    results.push(...replies.map((reply) => (reply.ok ? reply.value : `${reply.error.code} ${reply.line}`)));
  }
  return results;
}

const layouts = {
  lines: (values) => values.map((value) => JSON.stringify(value)).join("\n"),
  spread: (values) => values.map((value) => JSON.stringify(value, null, 2)).join("\n\n"),
  unindented: (values) =>
    values.map((value) => JSON.stringify(value, null, 1).replace(/^ +/gm, "").replace(/,\n/g, "\n,")).join("\n"),
  array: (values) => JSON.stringify(values),
  spreadArray: (values) => JSON.stringify(values, null, "\t"),
};

test("any layout, line end, mark and chunk size gives the same commands", () =>
  fc.assert(
    fc.property(
      fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3, stringUnit: "grapheme" })), { maxLength: 5 }),
      fc.constantFrom(...Object.values(layouts)),
      fc.constantFrom("\n", "\r\n", "\r", " \n\n"),
      fc.constantFrom("", "\ufeff", "\n \n"),
      fc.integer({ min: 1, max: 40 }),
      async (values, layout, lineEnd, start, size) => {
        expect(await read(start + layout(values).replaceAll("\n", lineEnd), size)).toEqual(
          JSON.parse(JSON.stringify(values)),
        );
      },
    ),
    { seed: 1, numRuns: 300 },
  ));

test.each(["not json", '{"a":', '{"a": "cut', "{", '{"a": 1,', '{"a": 1', '{"a": 1}}', "}", '{"a": [1,', "# A title"])(
  "the bad line %j spoils no other, first or later",
  async (bad) => {
    const good = { type: "skip" };
    for (const [indent, size] of [
      ["", 3],
      ["  ", 1000],
    ]) {
      const line = indent + JSON.stringify(good);
      expect(await read(`${bad}\r\n${line}\r\n\r\n${bad}\r\n${line}\r\n${bad}\n${line}`, size)).toEqual([
        "INVALID_COMMAND 1",
        good,
        "INVALID_COMMAND 4",
        good,
        "INVALID_COMMAND 6",
        good,
      ]);
    }
  },
);

test("nor does a first line that opens an array, or that is both broken and too large", async () => {
  expect((await read('[{"type":\n{"type":"skip"}\n{"n":1}')).slice(0, 3)).toEqual([
    "INVALID_COMMAND 1",
    { type: "skip" },
    { n: 1 },
  ]);
  expect(await read(`{"a":"${"x".repeat(600_000)}",\n{"type":"skip"}\n`)).toEqual(["TOO_LARGE 1", { type: "skip" }]);
});

test("a line of any size is refused, and the rest go on", async () => {
  const big = JSON.stringify({ text: "x".repeat(3_000_000) });
  expect(await read(`${big}\n{"n":1}`)).toEqual(["TOO_LARGE 1", { n: 1 }]);
  expect(await read(`[${big},\n{"n":1}]`)).toEqual(["TOO_LARGE 1", { n: 1 }]);
});

test("text that is not UTF-8 is refused, not stored with its letters replaced", async () =>
  expect(await read(Buffer.from('{"a":"caf\xe9"}\n{"n":1}', "latin1"))).toEqual(["INVALID_COMMAND 1", { n: 1 }]));

test("an array that is cut short is reported", async () =>
  expect(await read('[{"n":1},\n{"n":2}')).toEqual([{ n: 1 }, { n: 2 }, "INVALID_COMMAND 2"]));

test("whatever the bytes, each reply is a value or a refusal", () =>
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom(...'{}[]",:\\\n\r 1aé') }),
      fc.integer({ min: 1, max: 9 }),
      async (junk, size) => {
        expect(await read(junk, size)).toEqual(await read(junk));
      },
    ),
    { seed: 2, numRuns: 1000 },
  ));
