import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { provenanceLines } from "../../src/projections/exports/provenance.js";
import { study } from "../../src/research/study/study.js";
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
    (await ledger.log(id)).flatMap(({ facts }) => (facts.ranking ? [facts.ranking] : []));
  return { ledger, result, rankings, record: result.imported > 0 && (await ledger.record("c-1")) };
}

test("a question becomes a panel, with no ranking of oneself and no invented cost", async () => {
  expect((await imported(user(), reply())).record).toMatchObject({
    protocol: "panel",
    question: "Which road?",
    answer: "Either.",
    answers: [{ member: "x/one", answer: "The road of x/one." }, { member: "y/two" }],
    ranking: [{ rankedBy: 1 }, { rankedBy: 1 }],
    gate: null,
    clearance: "no-go",
    supplied: [],
    tokensSpent: { unknownTurns: 4 },
    origin: { format, at: "2025-11-22T23:30:00.123Z" },
  });
});

test("labels follow each message's own answers, and a follow-up is erased with its question", async () => {
  const later = reply({ stage1: [says("y/two"), says("w/three")], stage2: [ranks("y/two", "B", "A")] });
  const { rankings, ledger } = await imported(user(), reply(), user("Lost?"), user("And then?"), later);
  expect([await rankings(), await rankings("c-3")]).toEqual([[["y/two"], ["x/one"]], [["w/three"]]]);
  expect(await ledger.record("c-3")).toMatchObject({
    question: "And then?",
    follows: "c-1",
    skipped: [{ member: "w/three" }],
  });

  const exported = [await ledger.log("c-1"), await ledger.log("c-3")].flatMap(provenanceLines).join("\n");
  await ledger.import(exported, { format: "provenance", prefix: "copy-" });
  expect((await ledger.record("copy-c-3")).follows).toBe("copy-c-1");
  await ledger.send({ threadId: "c-1", type: "erase", data: { reason: "privacy" } });
  expect([(await ledger.record("c-3")).erased, (await ledger.record("copy-c-3")).erased].map(Boolean)).toEqual([
    true,
    false,
  ]);
});

const three = [says("x/one"), says("y/two"), says("w/three")];

test.each([
  [[], []],
  [
    ["C", "C", "A", "B", "C"],
    ["w/three", "y/two"],
  ],
  [["Q", "B"], ["y/two"]],
])("the ranking %j names %j, and is kept as written too", async (letters, members) => {
  const review = ranks("x/one", ...letters);
  const { ledger, rankings } = await imported(user(), reply({ stage1: three, stage2: [review] }));
  expect(await rankings()).toEqual([members]);
  expect((await ledger.said("c-1"))[4].data).toMatchObject({
    parsedRanking: review.parsed_ranking,
    text: review.ranking,
  });
});

test("a study counts how the members were ranked", async () => {
  const stage2 = [ranks("x/one", "C", "B"), ranks("y/two", "B", "C", "A"), ranks("w/three", "A", "B")];
  const { ledger } = await imported(user(), reply({ stage1: three, stage2 }));
  expect((await study(ledger.engine)).groups.all.panel).toMatchObject({
    threads: 1,
    merged: 1,
    members: { "w/three": { meanRank: 1, rankedFirst: { count: 2, of: 2 } }, "x/one": { meanRank: 1.5 } },
  });
});

test.each(["", null, " "])("the response %j loses its seat, but keeps its label and its review", async (response) => {
  const stage2 = [ranks("x/one", "B"), ranks("y/two", "A", "C"), ranks("v/late", "C")];
  const { record, rankings } = await imported(
    user(),
    reply({ stage1: three.with(0, says("x/one", response)), stage2 }),
  );
  expect(record).toMatchObject({
    answers: [{ member: "y/two" }, {}],
    metadata: { otherReviews: [stage2[0], stage2[2]] },
  });
  expect(await rankings()).toEqual([["w/three"]]);
});

test.each(["Error: Unable to generate final synthesis.", "", null])(
  "the chair's %j is never the answer",
  async (response) => {
    const { record, ledger } = await imported(user(), reply({ stage3: says("z/chair", response) }));
    expect(record).toMatchObject({ answer: `The road of ${record.answerBy}.`, supplied: [5, 6] });
    expect(JSON.stringify(await ledger.log())).not.toContain("Unable to generate");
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
  expect((await ledger.record("c-2")).answer).toBe("Either.");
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
  expect(alone.record.answer).toBe("Either.");
  const twins = await imported(user(), reply({ stage1: [says("x/one"), says("x/one")], stage2: [] }));
  expect(twins.record).toMatchObject({ skipped: [], members: [{ id: "x/one" }, { id: "x/one#2" }] });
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
  const property = fc.property(fc.array(fc.oneof(odd, fc.string().map(user), answer.map(reply))), async (messages) => {
    expect((await ledger.import(conversation(...messages), { format, prefix: `r${run++}-` })).open).toBe(0);
  });
  await fc.assert(property, { seed: 6, numRuns: 200 });
});
