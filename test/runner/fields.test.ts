import * as fc from "fast-check";
import { expect, test } from "vitest";
import { matchChoice } from "../../src/runner/replies/choice.js";
import { readFields } from "../../src/runner/replies/fields.js";

test.each([
  [
    ["now", "later"],
    ["**Later**", "later.", "B) later", "2. Later!", '"later".', "`later`", "ＬＡＴＥＲ", "Option B: later"],
    "later",
  ],
  [["1000", "1"], ["1,000", "**1000**"], "1000"],
  [["do", "don't"], ["Don’t"], "don't"],
  [["是", "否"], ["否。", "「否」"], "否"],
  [["pass", "needs-work"], ["NEEDS_WORK", "Needs work."], "needs-work"],
  [["A) now", "B) later"], ["later", "b. later"], "B) later"],
  [["C", "C++", "C#"], ["c++.", "**C++**"], "C++"],
  [["go", "go!"], ["**Go!**"], "go!"],
  [["go", "go!"], ["go."], undefined],
  [
    ["now", "later"],
    [
      "not now",
      "now or later",
      "(B)",
      "B",
      "2",
      "now?",
      "now...",
      "~~now~~",
      "probably now",
      "now (maybe)",
      "!now",
      "",
      ".",
    ],
    undefined,
  ],
  [["5", "22"], ["-5", "1.5", ".5", "2²", "5%"], undefined],
  [["A", "B"], ["A) B", "Member A"], undefined],
  [["1", "5", "10"], ["3 - 5", "3: 5", "- 5"], undefined],
  [["yes", "no"], ["No:"], "no"],
  [["A) now", "B) later"], ["A) later"], undefined],
])("among %j, each of %j is %j", (options, texts, meant) => {
  for (const text of texts) expect([text, matchChoice(text, options)]).toEqual([text, meant]);
});

test("no decoration turns one option into another", async () => {
  const word = fc.stringMatching(/^[a-c1-2.!+ -]{1,5}$/).filter((text) => text.trim() === text);
  const decorations = fc.constantFrom(
    (text) => `**${text}**`,
    (text) => `"${text}"`,
    (text) => text.toUpperCase(),
  );
  await fc.assert(
    fc.property(fc.uniqueArray(word, { minLength: 2 }), decorations, (options, decorate) => {
      expect(matchChoice(decorate(options[0]), options)).toBe(options[0]);
    }),
    { seed: 3, numRuns: 1000 },
  );
});

const text = { type: "string" };
const list = (items) => ({ type: "array", items });
const object = (properties) => ({ type: "object", properties });
const schema = object({
  revisedAnswer: { anyOf: [{ type: "string", enum: ["yes", "no"] }, { type: "null" }] },
  confidence: { type: "number" },
  rationale: text,
  risks: list(text),
  residualDissent: text,
  changedMind: { type: "boolean" },
  endorse: { type: "boolean" },
  suggestions: list(object({ change: { ...text, minLength: 1 }, impact: text })),
  ranking: list({ type: "string", enum: ["A", "B"] }),
  critiques: list(object({ target: { type: "string", enum: ["A"] }, strongestObjection: text })),
  must_fix: list(object({ issue: text, why: text })),
  assumptions: list(object({ assumption: text, status: { type: "string", enum: ["verified"] } })),
});

test.each([
  ...["85%", 85, "0.85", "0,85", "8.5/10", "~0.85", "17/20", "0.85 (tests are missing)"].map((confidence) => [
    { confidence },
    { confidence: 0.85 },
  ]),
  ...["high", 8, -1, 850, true, "70-80%", {}].map((confidence) => [{ confidence }, { confidence: null }]),
  [{ Revised_Answer: ["No."] }, { revisedAnswer: "no" }],
  [{ answer: false }, { revisedAnswer: "no" }],
  [
    { label: "A", answer: "no" },
    { label: "A", answer: "no" },
  ],
  [{ revisedAnswer: "yes", "revisedAnswer#9": "no" }, { revisedAnswer: ["yes", "no"] }],
  [{ revisedAnswer: "maybe" }, { revisedAnswer: "maybe" }],
  [
    { rationale: ["One.", "Two."], risks: "Loss." },
    { rationale: "One.\nTwo.", risks: ["Loss."] },
  ],
  [{ residualDissent: { cost: "too high" } }, { residualDissent: "cost: too high" }],
  [{ changedMind: "somewhat" }, {}],
  [
    { critiques: [{ target: "Z", strongestObjection: "Weak." }, { target: "Member a" }] },
    { critiques: [{ strongestObjection: "Weak." }, { target: "A" }] },
  ],
  [{ mustFix: "False claim" }, { must_fix: [{ issue: "False claim", why: "" }] }],
  [{ must_fix: [{ problem: "False claim" }] }, { must_fix: [{ problem: "False claim", why: "" }] }],
  [{ assumptions: [{ assumption: "Small", status: "unsure" }] }, { assumptions: [] }],
  [
    { must_fix: [{ issue: " ", why: "" }], risks: "None." },
    { must_fix: [], risks: [] },
  ],
  [{ suggestions: [{ change: "", impact: "Much." }] }, { suggestions: [] }],
  [{ ranking: "b > A, Z, B" }, { ranking: ["B", "A"] }],
  [{ must_fixes: [{ issue: "False", why: false }] }, { must_fix: [{ issue: "False", why: "" }] }],
  [{ endorse: "Yes." }, { endorse: true }],
  [{ endorse: "false" }, { endorse: false }],
  ...["yes, if tested", "not false", "y", 1, "ok", [], ["yes", "no"], "yes?"].map((endorse) => [
    { endorse },
    { endorse },
  ]),
])("%j is read as %j", (reply, meant) => expect(readFields(reply, schema)).toEqual(meant));

test("reads any object without throwing", async () => {
  const reply = fc.dictionary(
    fc.constantFrom(...Object.keys(schema.properties), "toString", "__proto__"),
    fc.jsonValue(),
  );
  await fc.assert(
    fc.property(reply, (data) => typeof readFields(data, schema) === "object"),
    { seed: 4, numRuns: 1000 },
  );
});
