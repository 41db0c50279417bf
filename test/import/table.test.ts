import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { IDENTIFIER, THREAD_ID } from "../../src/domain/vocabulary.js";
import { memberIdFor, threadIdFor } from "../../src/projections/names.js";
import { ledgerOf, sendAll } from "../study/support.js";
import { outsideFile, readLines, toLines } from "../support/files.js";
import { lines, researchLedger } from "./support.js";

const HEAD = "thread,member,round,answer,confidence,truth";

async function imported(rows, options = {}, head = HEAD) {
  const ledger = await researchLedger();
  const result = await ledger.import(lines(head, ...rows), options);
  expect(result.refused).toEqual([]);
  return { ledger, result, record: await ledger.record().catch(() => undefined) };
}

const answers = (record) => record.positions.map(({ answer }) => answer);

describe("a table", () => {
  test("becomes history, closed on the count", async () => {
    const { record, ledger } = await imported(
      [
        "t,b,1,no,0.9,,Why?,7,m2,10,5,x",
        "t,a,1,yes,0.9,yes,,7,m1,,,x",
        "t,a,2,yes,,,,7,m1,,,x",
        "t,b,2,Yes,0.95,,,7,m2,,,x",
      ],
      { tags: ["condition"] },
      `${HEAD},question,item,model,input_tokens,output_tokens,condition`,
    );
    expect(record).toMatchObject({
      question: "Why?",
      status: "decided",
      decision: "yes",
      clearance: "no-go",
      awaitingRuling: false,
      origin: { kind: "import", format: "table", source: "source.txt", at: null },
      supplied: [5],
      tags: { item: "7", condition: "x" },
      members: [
        { id: "a", model: "m1" },
        { id: "b", model: "m2" },
      ],
      outcome: { answer: "yes" },
      tokensSpent: { input: 10, output: 5, unknownTurns: 3 },
    });
    expect((await ledger.said("t"))[4].data).toEqual({ revisedAnswer: "yes", changedMind: true, confidence: 0.95 });
  });

  test("is decided under the default policy, whatever is configured", async () => {
    const ledger = await researchLedger({ policy: { earlyStop: true, adoptAt: 1 } });
    await ledger.import(lines(HEAD, "t,a,1,x,.9,", "t,b,1,x,.9,", "t,a,2,x,.9,", "t,b,2,x,.9,"));
    expect(await ledger.record()).toMatchObject({ rounds: 2, gate: { action: "adopt" } });
  });

  test("may have many rounds, counted from 0 and with gaps", async () => {
    const rows = [0, 1, 2, 5].flatMap((round) => [`t,a,${round},x,,`, `t,b,${round},${round < 5 ? "y" : "x"},,`]);
    const { record, ledger } = await imported(rows);
    expect(record).toMatchObject({ rounds: 4, decision: "x", convergence: "unanimous" });
    expect((await ledger.said("t")).at(-2).data.sourceRound).toBe(5);
  });

  test("keeps a lone member as a baseline, with all its rounds", async () => {
    const { record } = await imported(["t,a,1,x,,y", "t,a,2,x,,y", "t,a,3,y,,y"]);
    expect(record).toMatchObject({ rounds: 3, members: [{ id: "a" }], clearance: "no-go", awaitingRuling: false });
    expect(answers(record)).toEqual(["y"]);
  });

  test("marks what it supplies for members who leave, pause or come late", async () => {
    const rows = [
      "t,a,1,x,,",
      "t,a,2,x,,",
      "t,a,3,x,,",
      "t,gone,1,y,,",
      "t,late,3,x,,",
      "t,pause,1,y,,",
      "t,pause,3,x,,",
    ];
    const { ledger, record } = await imported(rows, {});
    const turns = (await ledger.log("t")).filter(({ kind }) => /proposal|critique/.test(kind));
    expect(turns.filter(({ facts }) => !facts.supplied)).toHaveLength(rows.length);
    expect(record.skipped).toMatchObject([{ scope: "member", member: "gone" }]);
    expect(answers(record)).toEqual(["x", "y", "x", "x"]);
  });

  test("lets an empty answer abstain, even if all do", async () => {
    const { record } = await imported(["t,a,1,,,", "t,b,1,,,"]);
    expect(record).toMatchObject({ decision: null, convergence: "no-consensus" });
  });

  test.each([
    [",", ["42", "42.0", "+42"], "42.00", "42"],
    [",", ['"1,000"', "1000", "1000.0"], "1000", "1000"],
    [";", ["3,5", "3,50", "3,5"], "3,5", "3.5"],
    [",", ["Paris", " PARIS", "paris"], "paris", "paris"],
  ])("takes one answer spelled several ways for one: %s %j", async (separator, spellings, truth, decision) => {
    const rows = spellings.map((answer, seat) => ["t", `m${seat}`, 1, answer, "", truth].join(separator));
    const { record } = await imported(rows, {}, HEAD.replaceAll(",", separator));
    expect(record).toMatchObject({ convergence: "unanimous", decision, outcome: { answer: decision } });
  });

  test("keeps apart codes, long numbers and options that were given", async () => {
    const cells = ["007", "7", "12345678901234567890", "12345678901234567891"];
    expect(answers((await imported(cells.map((cell, seat) => `t,m${seat},1,${cell},,`))).record)).toEqual(cells);
    const { record } = await imported(["t,a,1,3.1,,", "t,b,1,3.10,,"], { options: ["3.1", "3.10"] });
    expect(answers(record)).toEqual(["3.1", "3.10"]);
  });

  test("is read through a map, with a thread named by two columns", async () => {
    const options = { map: { thread: "Q+Arm", member: "agent", answer: "Final Answer", item: "q" }, prefix: "x." };
    const { ledger } = await imported(["1,solo,a,x", "1,duo,a,x", "1,duo,b,y"], options, "Q,Arm,agent,final_answer");
    expect(await ledger.record("x.1--duo")).toMatchObject({ tags: { item: "1" }, members: [{}, {}] });
    expect((await ledger.record("x.1--solo")).members).toHaveLength(1);
  });

  test("takes stated scales and gaps, and adds cached input", async () => {
    const head = `${HEAD},input_tokens,cache_read_input_tokens`;
    const { record } = await imported(
      ["t,a,1,x,57,NA,200,800", "t,b,1,NA,1,NA,NA,NA"],
      { confidenceScale: 100, missing: ["NA"] },
      head,
    );
    expect(record).toMatchObject({ outcome: null, tokensSpent: { input: 1000, unknownTurns: 1 } });
    expect(record.positions).toMatchObject([{ confidence: 0.57 }, { answer: null, confidence: 0.01 }]);
  });

  test("counts a repeated row once, and says so", async () => {
    const { result, record } = await imported(["t,a,1,x,,", "t,b,1,x,,", "t,a,1,x,,"]);
    expect(record.events).toBe(4);
    expect(result.files[0].notes).toEqual(["1 repeated row counted once."]);
  });

  test("never makes two names into one", async () => {
    const names = ["GPT 4o", "GPT-4o", "GPT--4o", "GPT (4o)", "模型甲", "模型乙", "chair", "engine"];
    const { result, record } = await imported(names.flatMap((name) => [`t,${name},1,x,,`, `${name},a,1,x,,`]));
    expect(result.imported).toBe(names.length + 1);
    expect(new Set(record.members.map(({ id }) => id)).size).toBe(names.length);
  });
});

test("any two names have valid identifiers that differ", async () => {
  const name = fc.oneof(
    fc.string({ unit: fc.constantFrom("a", " ", "-", "é", "/"), minLength: 1 }),
    fc.string({ minLength: 130 }),
  );
  const property = fc.property(name, name, (a, b) => {
    fc.pre(a !== b);
    const taken = new Set([a, b]);
    expect(memberIdFor(a, taken)).toMatch(IDENTIFIER);
    expect(threadIdFor(a, "p".repeat(64), taken)).toMatch(THREAD_ID);
    expect(memberIdFor(a, taken)).not.toBe(memberIdFor(b, taken));
  });
  await fc.assert(property, { seed: 6, numRuns: 500 });
});

test.each([
  [["t,a,1,x,85,"], /row 4, column "confidence": "85" is not a confidence/],
  [["t,a,1,x,,x", "t,b,1,x,,y"], /row 5, column "truth": "y" differs from "x" in row 4/],
  [["t,a,1,x,,", "t,a,1,y,,"], /row 5, column "member": "a" has a different row for the same turn, row 4/],
  [["t,a,1,x,,", "t,a,final,x,,"], /row 5, column "round": "final" is not a round/],
  [["t,a,1,x,,", "t,a,,x,,"], /row 5, column "round": it is empty/],
  [["t,a,2,x,,", "t,b,2,x,,"], /row 4, column "round": this thread starts at round 2/],
  [["t,Ash,1,x,,", "t,ash,2,x,,"], /row 5, column "member": "ash" may or may not be "Ash"/],
  [["t,,1,x,,"], /row 4, column "member": it is empty/],
  [["t,a,1,NA,,"], /row 4, column "answer": "NA" may be an answer or a gap/],
  [Array.from({ length: 11 }, (_, round) => `t,a,${round + 1},x,,`), /at most 10 rounds/],
  [Array.from({ length: 17 }, (_, seat) => `t,m${seat},1,x,,`), /at most 16 members/],
  [[`t,a,1,x,,`, `t,b,1,${"y".repeat(600_000)},,`], /at most 512 KiB/],
])("refuses thread %# whole, with its place, and takes the rest", async (rows, message) => {
  const ledger = await researchLedger();
  const result = await ledger.import(lines(HEAD, "good,a,1,x,0.5,", "good,b,1,x,0.5,", ...rows));
  expect(result).toMatchObject({ ok: false, imported: 1, refused: [{ threadId: "t" }] });
  expect(result.refused[0].message).toMatch(message);
  expect(new Set((await ledger.log()).map(({ threadId }) => threadId))).toEqual(new Set(["good"]));
});

test.each([
  [lines(HEAD, "t,a,1,x,,", ",b,1,y,,"), /row 3, column "thread" is empty/],
  [lines(HEAD, "t,a,1,x,1,", "u,a,1,x,85,", "u,b,1,x,90,"), /row 3, column "confidence".*--confidence-scale 100/],
  [lines("thread;member;answer", "t;a;1,000", "t;b;1000"), /row 2, column "answer".*--decimal/],
  [lines("thread;member;answer;input_tokens", "t;a;x;1.000"), /row 2, column "input_tokens"/],
  [lines("thread,member,answer,trial", "t,a,x,1", "t,a,x,2"), /row 3, column "member"/],
])("writes nothing from unclear table %#", async (content, message) => {
  const ledger = await researchLedger();
  expect((await ledger.import(content)).refused[0].message).toMatch(message);
  expect(await ledger.log()).toEqual([]);
});

test("any pattern of turns is taken whole, and the same in any order", async () => {
  const turn = fc.tuple(
    fc.constantFrom("a", "b", "c", "d"),
    fc.integer({ min: 1, max: 5 }),
    fc.constantFrom("x", "X", "y", ""),
  );
  const turns = fc.uniqueArray(turn, { selector: ([member, round]) => member + round, maxLength: 14 });
  const threads = (await fc.sample(turns, { seed: 6, numRuns: 150 })).map((rest) =>
    rest.some(([, round]) => round === 1) ? rest : [["a", 1, "x"], ...rest],
  );
  const rows = threads.flatMap((all, n) => all.map((cells) => `t${n},${cells},,y`));
  const ledger = await researchLedger();
  expect(await ledger.import(lines(HEAD, ...rows))).toMatchObject({ refused: [], imported: 150, open: 0 });
  expect(await ledger.import(lines(HEAD, ...rows.toReversed()))).toMatchObject({ refused: [], unchanged: 150 });
  const heard = Map.groupBy(
    (await ledger.log()).filter(({ kind, facts }) => /proposal|critique/.test(kind) && !facts.supplied),
    ({ threadId }) => threadId,
  );
  expect(threads.map((_, n) => heard.get(`t${n}`).length)).toEqual(threads.map(({ length }) => length));
});

test("the recorded forecasts give the records that their commands give, however they are saved", async (context) => {
  const table = readFileSync(outsideFile(context, "data/forecasts-diverse_full.csv"), "utf8");
  const commands = readLines(outsideFile(context, "data/forecasts-diverse_full.jsonl"));
  const [sent, ledger] = [await ledgerOf(), await researchLedger()];
  await sendAll(sent, commands);
  expect(await ledger.import(table, { tags: ["condition"] })).toMatchObject({ ok: true, imported: 202 });
  const gist = ({ decision, confidence, gate, convergence, outcome }) => [
    decision,
    confidence,
    gate,
    convergence,
    outcome.answer,
  ];
  for (const { threadId } of commands.filter(({ type }) => type === "convene"))
    expect(gist(await ledger.record(threadId))).toEqual(gist(await sent.record(threadId)));

  const { parse } = await import("csv-parse/sync");
  const { stringify } = await import("csv-stringify/sync");
  const [head, ...rows] = parse(table);
  const confidences = (write) => rows.map((row) => row.with(4, write(row[4]))).reverse();
  for (const content of [
    `\uFEFFForecasts\r\n\r\n${stringify([head.map((name) => name.toUpperCase()), [], ...confidences((share) => share.replace(".", ","))], { delimiter: ";", record_delimiter: "\r\n" })}`,
    stringify([head, ...confidences((share) => `${Number(`${share}e2`)}%`)], { delimiter: "\t" }),
    toLines(
      parse(table, { columns: true }).map((row) => ({
        ...row,
        answer: row.answer.toUpperCase(),
        round: Number(row.round),
      })),
    ),
  ])
    expect(await ledger.import(content, { tags: ["condition"] })).toMatchObject({ refused: [], unchanged: 202 });
});

/** Each thread is an answer and a truth. */
async function withTruths(threads, options = {}) {
  const rows = threads.map((thread, n) => `t${n},ash,${thread}`);
  return (await researchLedger()).import(lines("thread,member,answer,Truth", ...rows), options);
}

test.each([[["yes,1", "no,0"]], [["yes,TRUE", "no,FALSE", "no,TRUE"]], [["A,Paris", "B,Rome", "C,Oslo"]]])(
  "truths in another code are refused: %j",
  async (threads) => {
    expect(await withTruths(threads)).toMatchObject({
      imported: 0,
      refused: [{ threadId: null, message: expect.stringMatching(/row 2, column "Truth".*--options/) }],
    });
  },
);

test.each([
  [["yes,1"], {}],
  [["12,14", "7,8"], {}],
  [["a,b", "c,d", "B,e"], {}],
  [["1,2", "3,4", "5,5.0"], {}],
  [["a,?", "a,?", "a,?"], { missing: ["?"] }],
  [["no,yes", "no,yes", "no,yes"], { options: ["yes", "no"] }],
  [Array.from({ length: 12 }, (_, n) => `${n},${n + 100}`), {}],
])("members that are merely wrong are taken: %j", async (threads, options) => {
  expect(await withTruths(threads, options)).toMatchObject({ imported: threads.length, refused: [] });
});

test.each([
  [["Yes,Yes", "Yes,No"], [expect.stringContaining('are "No" and "Yes"')]],
  [["Yes,No", "No,Yes"], []],
  [["Yes,Yes", "No,Maybe"], []],
])("--options is suggested where a thread lacks one of a file's two: %j", async (threads, notes) => {
  expect((await withTruths(threads)).files[0].notes).toEqual(notes);
});
