import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readReply } from "../../src/runner/replies/read.js";

const read = (text) => readReply(text, ["vote", "reason"], { context: 'Log:\n{\n  "vote": "quoted"\n}' });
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
  `${no}\n\nI vote so because it is safer.`,
  `**Reply:** \`${no}\``,
  '{"vote":"no",}',
  `After review I am going with:\n${no}`,
  `I'll respond with the following:\n\`\`\`json\n${no}\n\`\`\``,
  `Final answer: ${no} The migration is unsafe.`,
  `<answer>${no}</answer>`,
  `[THINK]Draft: {"vote":"yes"}[/THINK]${no}`,
  "{vote: 'no'}",
  "{“vote”: “no”}",
  '{"vote":"no" // it\'s {plain\n}',
  '{/* don\'t } */ "vote":"no"}',
  `In \`cfg = {"retries": 3\` a brace is missing.\n${no}`,
  `The parser keeps the <think> tag, so no.\n${no}`,
  `The log holds\n{"vote":"quoted"}\nbut I doubt it.\n${no}`,
])("%j is a no", (text) => expect(read(text).data).toEqual({ vote: "no" }));

test.each([
  ['<think>so {"vote":"yes"}', "truncated"],
  ['{"vote":"yes"} Wait: {"vote":"n', "truncated"],
  ['{"vote":"yes"} Wait: {', "truncated"],
  ['{"peer":{"vote":"yes"},"vote":"n', "truncated"],
  [`A peer said {"vote":"yes"}. I say ${no}`, "unreadable"],
  ['{"vote":"yes"} No, rather {"vote":"no",}', "unreadable"],
  [`{"vote":"yes"} No, rather {'vote':'no'}`, "unreadable"],
  ["{'vote': 'no', 'reason': 'it is }", "truncated"],
  ['I think {"peer":\n{"vote":"yes"}', "truncated"],
  ['{"answer": , "reason": "unsure"}', "unreadable"],
  ['The log ends with {"vote":"yes"}. I disagree.', "unreadable"],
  ['Im Protokoll steht: {"vote":"yes"}. Ich bin dagegen.', "unreadable"],
  ['{"vote":"yes"} is what a careless member would send.', "unreadable"],
  ['> {"vote":"yes"}\n\nNever.', "unreadable"],
  ['A peer wrote:\n```json\n{"vote":"yes"}\n```\nNever.', "unreadable"],
  ['Look.\n```json\n{"vote": "quoted"}\n```\nNever.', "unreadable"],
  ['{"peer":{"vote":"yes"}}', "unreadable"],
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
  expect(read('{"vote":1,"other":1}')).toEqual({ data: { vote: 1, other: 1 }, bare: true, framing: "alone" });
  for (const text of ["{}", "```json\n{}\n```", "<think>Hm.</think>\n{ }"]) expect(read(text).data).toEqual({});
});

test("says where the JSON is broken", () => {
  expect(read('{"reason": "fine", "vote" "no" :: 3}').reason).toMatch(/position \d+, near: .*"vote"/);
});

test("never reads a vote from a reply that was cut off anywhere", () => {
  const whole = `{'reason': "it's } fine", // so\n "peer": {"vote":"yes"}, "vote": "no",}`;
  expect(read(whole).data.vote).toBe("no");
  for (let end = 1; end < whole.length; end++) expect(read(`So:\n${whole.slice(0, end)}`)).toHaveProperty("fault");
});

const pieces = ["{", "}", '"', "\\", "[", "]", ":", ",", "<think>", "</think>", "```", '"vote"', no, " ", "x", "'"];
const noise = fc.array(fc.constantFrom(...pieces), { maxLength: 40 }).map((parts) => parts.join(""));

test("leaves braces, fences and tags inside a string untouched", async () => {
  await fc.assert(
    fc.property(noise, (reason) => {
      const data = { vote: "no", reason };
      expect(read(`Here:\n\`\`\`json\n${JSON.stringify(data)}\n\`\`\``).data).toEqual(data);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("gives an object or a reason for any text", async () => {
  await fc.assert(
    fc.property(noise, (text) => /^(data|fault)$/.test(Object.keys(read(text))[0])),
    { seed: 2, numRuns: 5000 },
  );
});

test.each(["{", '{"', '{"</think>"', "<think></think>", "x<think></think> ", "{ ", '{"vote":[', "{a:", "{}"])(
  "gets through megabytes of %j",
  (piece) => expect(read(piece.repeat(2_000_000 / piece.length))).toHaveProperty("fault"),
);
