import fc from "fast-check";
import { expect, test } from "vitest";
import { readReply } from "../../src/runner/read-reply.js";

const read = (text) => readReply(text, ["vote", "reason"]);
const no = '{"vote":"no"}';

test.each([
  no,
  `\`\`\`json\n${no}\n\`\`\``,
  `My view {briefly}: ${no} Thanks.`,
  `<think>{"vote":"yes"}?</think>${no}`,
  `<thinking>{"vote":"yes"}?</thinking>${no}`,
  `{"vote":"yes"}?</think>${no}`,
  `perhaps {"vote":"ye</think>${no}`,
  `perhaps {"vote": hmm </think>\n${no}`,
  `${no} I repeat: { "vote": "no" }`,
  `Your config is {"retries": 3} or { retries: 3 } or {}. So: ${no}`,
  `\ufeff${no}\r\n`,
])("%j is a no", (text) => expect(read(text).data).toEqual({ vote: "no" }));

test.each([
  ['<think>so {"vote":"yes"}', "truncated"],
  ['{"vote":"yes"} Wait: {"vote":"n', "truncated"],
  ['{"vote":"yes"} Wait: {', "truncated"],
  ['{"peer":{"vote":"yes"},"vote":"n', "truncated"],
  [`A peer said {"vote":"yes"}. I say ${no}`, "unreadable"],
  ['{"vote":"yes"} No, rather {"vote":"no",}', "unreadable"],
  [`{"vote":"yes"} No, rather {'vote':'no'}`, "unreadable"],
  ['{vote: "no", peer: {"vote":"yes"}}', "unreadable"],
  ['{"error":{"message":"Overloaded"}}', "unreadable"],
  ["I would write {} here.", "unreadable"],
  [`<think>Hm.</think>${no} A peer wrote: </think>{"vote":"yes"}`, "unreadable"],
  ['{"type":"error","message":"Rate limit exceeded","status":429}', "unreadable"],
  ["Yes, of course.", "unreadable"],
  ["", "empty"],
  [" \n", "empty"],
  ['<think>{"vote":"yes"}</think>\n', "empty"],
])("%j is %s, and no vote", (text, fault) => expect(read(text)).toMatchObject({ fault }));

test("leaves the judging of an object to the engine", () => {
  expect(read('{"vote":1,"other":1}')).toEqual({ data: { vote: 1, other: 1 }, bare: true });
  for (const text of ["{}", "```json\n{}\n```", "<think>Hm.</think>\n{ }"]) expect(read(text).data).toEqual({});
});

const pieces = ["{", "}", '"', "\\", "[", "]", ":", ",", "<think>", "</think>", "```", '"vote"', no, " ", "x", "'"];
const noise = fc.array(fc.constantFrom(...pieces), { maxLength: 40 }).map((parts) => parts.join(""));

test("leaves braces, fences and tags inside a string untouched", () => {
  fc.assert(
    fc.property(noise, (reason) => {
      const data = { vote: "no", reason };
      expect(read(`Here:\n\`\`\`json\n${JSON.stringify(data)}\n\`\`\``).data).toEqual(data);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("gives an object or a reason for any text", () => {
  fc.assert(
    fc.property(noise, (text) => /^(data|fault)$/.test(Object.keys(read(text))[0])),
    { seed: 2, numRuns: 5000 },
  );
});

test.each(["{", '{"', '{"</think>"', "<think></think>", "x<think></think> ", "{ ", '{"vote":[', "{a:", "{}"])(
  "gets through megabytes of %j",
  (piece) => expect(read(piece.repeat(2_000_000 / piece.length))).toHaveProperty("fault"),
);
