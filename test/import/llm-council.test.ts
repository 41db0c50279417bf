import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratch } from "../support/files.js";
import { importInto, researchLedger } from "./support.js";

const format = "llm-council";
const user = (content = "Which road?") => ({ role: "user", content });
const says = (model, response = `The road of ${model}.`) => ({ model, response });
const ranks = (model, ...letters) => ({
  model,
  ranking: `So says ${model}.`,
  parsed_ranking: letters.map((letter) => `Response ${letter}`),
});
const reply = (more = {}) => ({
  role: "assistant",
  stage1: [says("x/one"), says("y/two")],
  stage2: [ranks("x/one", "B", "A"), ranks("y/two", "A", "B")],
  stage3: says("z/chair", "Either."),
  ...more,
});
const conversation = (...messages) =>
  JSON.stringify({ id: "c", created_at: "2025-11-22T23:30:00.123456", title: "Roads", messages });

async function imported(...messages) {
  const ledger = await researchLedger();
  const result = await ledger.import(conversation(...messages), { format });
  expect(result.refused).toEqual([]);
  expect(await ledger.import(conversation(...messages), { format })).toMatchObject({ unchanged: result.imported });
  const rankings = async (id = "c-1") =>
    (await ledger.said(id)).flatMap(({ data }) => (data.ranking ? [data.ranking] : []));
  return { ledger, result, rankings, record: result.imported > 0 && (await ledger.record("c-1")) };
}

test("keeps the decision, and invents no agreement, confidence or cost", async () => {
  expect((await imported(user(), reply())).record).toMatchObject({
    question: "Which road?",
    decision: "Either.",
    convergence: "unknown",
    confidence: null,
    minorityReport: null,
    clearance: "no-go",
    awaitingRuling: false,
    supplied: [],
    tokensSpent: { unknownTurns: 4 },
    origin: { format, at: "2025-11-22T23:30:00.123Z" },
  });
});

test("labels follow each message's own answers, and each question stands alone", async () => {
  const later = reply({ stage1: [says("y/two"), says("w/three")], stage2: [ranks("y/two", "B", "A")] });
  const { rankings, ledger } = await imported(user(), reply(), user("And then?"), later);
  expect(await rankings()).toEqual([
    ["y/two", "x/one"],
    ["x/one", "y/two"],
  ]);
  expect(await rankings("c-2")).toEqual([["w/three", "y/two"]]);
  expect(await ledger.record("c-2")).toMatchObject({
    question: "And then?",
    context: null,
    skipped: [{ member: "w/three" }],
  });
});

test.each([
  [[], []],
  [["B"], ["y/two"]],
  [
    ["B", "B", "A", "B"],
    ["y/two", "x/one"],
  ],
  [["Q", "A"], ["x/one"]],
])("the ranking %j names %j, and is kept as parsed too", async (letters, members) => {
  const review = ranks("x/one", ...letters);
  const { ledger } = await imported(user(), reply({ stage2: [review] }));
  expect((await ledger.said("c-1"))[3].data).toMatchObject({
    ranking: members,
    parsedRanking: review.parsed_ranking,
    critiques: [review.ranking],
  });
});

test("a reviewer that gave no answer is seated, holds no position and shifts no label", async () => {
  const { record, rankings } = await imported(
    user(),
    reply({ stage2: [ranks("w/late", "A", "C"), ranks("x/one"), ranks("y/two")] }),
  );
  expect(record).toMatchObject({ supplied: [3], positions: [{}, {}, { member: "w/late", answer: null }] });
  expect((await rankings())[0]).toEqual(["x/one"]);
});

test.each(["", null, " "])("the response %j is no answer, but keeps its label", async (response) => {
  const { record, rankings } = await imported(user(), reply({ stage1: [says("x/one", response), says("y/two")] }));
  expect(record.positions[0].answer).toBeNull();
  expect((await rankings())[0]).toEqual(["y/two", "x/one"]);
});

test.each(["Error: Unable to generate final synthesis.", "", null])(
  "the chair's %j is never a decision",
  async (response) => {
    const { record, ledger } = await imported(user(), reply({ stage3: says("z/chair", response) }));
    expect(record).toMatchObject({ status: "skipped", decision: null, rounds: 2, supplied: [5] });
    expect(JSON.stringify(await ledger.log())).not.toMatch(/Unable to generate|council_synthesis/);
  },
);

test.each([
  ["plain", { stage2: [], stage3: says("error", "All models failed to respond. Please try again.") }],
  ["streaming", {}],
])("a council in which all failed (%s) decides nothing", async (_, more) => {
  const { record } = await imported(user(), reply({ stage1: [], ...more }));
  expect(record).toMatchObject({
    status: "skipped",
    decision: null,
    question: "Which road?",
    skipped: [{ reason: "no-answers" }],
  });
});

test("a question with no reply was interrupted, and the next keeps its own", async () => {
  const { record, ledger } = await imported(user("Lost?"), user(), reply());
  expect(record).toMatchObject({ question: "Lost?", skipped: [{ reason: "interrupted" }] });
  expect((await ledger.record("c-2")).decision).toBe("Either.");
});

test("a conversation with no messages has no threads", async () => {
  expect((await imported()).result).toMatchObject({ ok: true, imported: 0 });
});

test.each([[[]], [undefined], [[user(), reply()]]])(
  "reads the council under council_deliberation, beside the messages %#",
  async (messages) => {
    const ledger = await researchLedger();
    const saved = JSON.stringify({ id: "c", messages, council_deliberation: { messages: [user(), reply()] } });
    expect(await ledger.import(saved, { format })).toMatchObject({ ok: true, imported: 1, files: [{ notes: [] }] });
    expect((await ledger.record("c-1")).question).toBe("Which road?");
  },
);

test("keeps the names of a question's files, and says so", async () => {
  const files = ["map.pdf", { name: "notes.txt", content: "Turn left." }, { filename: "photo.png" }];
  const { ledger, result } = await imported({ ...user(), files }, reply());
  expect((await ledger.said("c-1"))[0].data.metadata.files).toEqual(["map.pdf", "notes.txt", "photo.png"]);
  expect(result.files[0].notes).toEqual([expect.stringContaining("c-1 came with files")]);
});

test("takes one survivor, no reviews, equal answers and a model seated twice", async () => {
  const alone = await imported(user(), reply({ stage1: [says("x/one")], stage2: [ranks("x/one", "A")] }));
  expect(alone.record.gate.reasons).toContain("no-quorum");
  const twins = await imported(user(), reply({ stage1: [says("x/one"), says("x/one")], stage2: [] }));
  expect(twins.record).toMatchObject({
    convergence: "unanimous",
    decision: "Either.",
    members: [{ id: "x/one" }, { id: "x/one#2" }],
  });
});

test("reads a folder, and goes on past a file that is broken", async () => {
  const [ledger, folder] = [await researchLedger(), scratch()];
  for (const [name, text] of [
    ["a.json", "{"],
    ["b.json", conversation(user(), reply())],
    ["c.json", "[]"],
    ["notes.txt", ""],
  ])
    writeFileSync(join(folder, name), text);
  const result = await importInto(ledger.engine, folder, { format });
  expect(result).toMatchObject({
    imported: 1,
    refused: [{ file: join(folder, "a.json") }, { file: join(folder, "c.json") }],
  });
});

test("any value in any place is taken or refused, and nothing is left open", async () => {
  const ledger = await researchLedger();
  const odd = fc.jsonValue({ maxDepth: 2 });
  const entries = fc.array(
    fc.record({
      model: fc.constantFrom("a", "a#2", "chair", "b c"),
      response: fc.oneof(odd, fc.string()),
      ranking: fc.string(),
    }),
    { maxLength: 3 },
  );
  const answer = fc.record(
    { stage1: fc.oneof(entries, odd), stage2: fc.oneof(entries, odd), stage3: odd },
    { requiredKeys: [] },
  );
  let run = 0;
  const property = fc.asyncProperty(
    fc.array(fc.oneof(odd, fc.string().map(user), answer.map(reply))),
    async (messages) => {
      expect((await ledger.import(conversation(...messages), { format, prefix: `r${run++}-` })).open).toBe(0);
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 200 });
});
