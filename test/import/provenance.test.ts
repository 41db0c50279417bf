import * as fc from "fast-check";
import { expect, test } from "vitest";
import { provenanceLines } from "../../src/projections/exports/provenance.js";
import { toLines } from "../support/files.js";
import { importInto, researchLedger, saved } from "./support.js";

const format = "provenance";
let made = 0;
const line = (kind, data, more = {}) => ({
  id: `evt_${made++}`,
  runId: "run-1",
  t: "2026-03-01T10:00:00+02:00",
  kind: `council_${kind}`,
  actor: "planner",
  data: { threadId: "t", ...data },
  ...more,
});
const convened = (more = {}, envelope = {}) =>
  line("convened", { question: "Which store?", modelBindings: ["ash", "birch"], ...more }, envelope);
const proposal = (modelBinding, answer = "SQL", envelope = {}) =>
  line("proposal", { modelBinding, answer, confidence: 0.9 }, envelope);
const critique = (modelBinding, revisedAnswer = "SQL", more = {}) =>
  line("critique", { modelBinding, revisedAnswer, changedMind: false, ...more });
const synthesis = (more = {}, envelope = {}) => line("synthesis", { decision: "SQL", ...more }, envelope);
const council = () => [convened(), proposal("ash"), proposal("birch"), critique("ash"), critique("birch"), synthesis()];

async function imported(...logged) {
  const ledger = await researchLedger();
  const result = await ledger.import(toLines(logged), { format });
  expect(result.refused).toEqual([]);
  expect(await ledger.import(toLines(logged), { format })).toMatchObject({ unchanged: result.imported, refused: [] });
  return { ledger, result, record: await ledger.record() };
}

test("a planner's log becomes history, without its other lines, repeats and rulings", async () => {
  const logged = [convened({ riskTier: "T3" }), ...council().slice(1)];
  const other = { id: "evt_x", kind: "task_started", data: { threadId: "t" } };
  const { record, result, ledger } = await imported(
    other,
    ...logged,
    logged[1],
    line("ruled", { verdict: "approve", reason: "Yes." }),
  );
  expect(record).toMatchObject({
    decision: "SQL",
    clearance: "no-go",
    awaitingRuling: false,
    ruling: null,
    runId: "run-1",
    supplied: [],
  });
  expect(record.origin.at).toBe("2026-03-01T08:00:00.000Z");
  expect((await ledger.log()).map(({ commandId }) => commandId)).toEqual(logged.map(({ id }) => id));
  expect(result.files[0].notes).toHaveLength(2);
});

test("a planner's own keys go under metadata, and its log needs no sign-off", async () => {
  const own = { risk: "low", files: ["a.ts"], action: "Migrate.", options: ["SQL", "Files"] };
  const { record } = await imported(convened({ ...own, metadata: { job: 7 } }), ...council().slice(1));
  expect(record.metadata).toEqual({ job: 7, risk: "low", files: ["a.ts"], action: "Migrate." });
  const worded = await imported(...council().slice(0, -1), synthesis({ decision: "Use SQL." }));
  expect(worded.record).toMatchObject({ decision: "Use SQL.", gate: { action: "adopt" } });
});

test.each(['{"id":"torn","kind":"task_started","data":{', "[INFO] {starting"])(
  "a first line %j spoils no other",
  async (first) => {
    const ledger = await researchLedger();
    expect(await ledger.import(`${first}\n${toLines(council())}`, { format })).toMatchObject({ ok: true, imported: 1 });
  },
);

test("supplies the skips that a planner does not log", async () => {
  const { record } = await imported(
    convened({ modelBindings: ["ash", "birch", "cedar"] }),
    proposal("ash"),
    proposal("birch"),
    synthesis(),
  );
  expect(record).toMatchObject({
    decision: "SQL",
    supplied: [3, 4],
    skipped: [{ member: "cedar" }, { scope: "round" }],
  });
});

test("takes several rounds with one synthesis, which ends the council even if it is split", async () => {
  const round = () => [critique("ash"), critique("birch", "Files")];
  const split = synthesis({ convergence: "split", minorityReport: { raisedBy: ["birch"] } });
  const { record } = await imported(
    convened({ maxRounds: 4 }),
    proposal("ash"),
    proposal("birch", "Files"),
    ...round(),
    ...round(),
    split,
  );
  expect(record).toMatchObject({ status: "escalated", convergence: "split", rounds: 3, decision: null });
});

test("makes names into identifiers everywhere, and never guesses whom a label meant", async () => {
  const critiques = [{ target: "Member A" }, { target: "GPT 4o" }];
  const minorityReport = { raisedBy: ["GPT 4o"] };
  const { record, ledger } = await imported(
    convened({ modelBindings: ["GPT 4o", "ash", "birch"], tags: { attempt: 2 } }),
    ...[proposal("GPT 4o", "Files"), proposal("ash"), proposal("birch"), critique("ash", "SQL", { critiques })],
    synthesis({ convergence: "majority", minorityReport }),
  );
  expect(record).toMatchObject({ tags: { attempt: "2" }, minorityReport: { raisedBy: ["GPT--4o"] } });
  expect((await ledger.said("t"))[4].data.critiques).toEqual([
    { sourceTarget: "Member A" },
    { sourceTarget: "GPT 4o", target: expect.stringMatching(/^Member/) },
  ]);
});

test.each([
  [
    { input_tokens: 200, cache_read_input_tokens: 700, cache_creation_input_tokens: 100, output_tokens: 300 },
    { input: 1000, output: 300 },
  ],
  [
    { prompt_tokens: 1000, completion_tokens: 300, completion_tokens_details: { reasoning_tokens: 200 } },
    { input: 1000, output: 100, thinking: 200 },
  ],
  [1300, undefined],
])("reads the usage %j", async (usage, tokens) => {
  const { ledger } = await imported(convened(), proposal("ash", "SQL", { tokens: usage }));
  const turn = (await ledger.said("t"))[1];
  expect(turn.tokens).toEqual(tokens);
  expect(turn.data.sourceTokens).toEqual(usage);
});

test("keeps a council that was not convened, with a reason in the planner's words", async () => {
  const { record } = await imported(line("skipped", { reason: "too cheap to ask" }));
  expect(record).toMatchObject({
    status: "skipped",
    skipped: [{ scope: "council", reason: "other", detail: "too cheap to ask" }],
  });
});

test("a log that has grown, or runs on in another file, finishes its thread", async () => {
  const logged = council();
  const { ledger, result, record } = await imported(...logged.slice(0, 3));
  expect([result.open, record.status, record.clearance]).toEqual([1, "open", "no-go"]);
  const files = [logged.slice(0, 4), logged.slice(3)].map((part) => saved(toLines(part)));
  expect(await importInto(ledger.engine, files, { format })).toMatchObject({ ok: true, completed: 1 });
  expect(await ledger.record()).toMatchObject({ status: "decided", clearance: "no-go", events: 6 });
});

test("two runs that use one id are not mixed, even line by line", async () => {
  const ledger = await researchLedger();
  const second = council().map((entry) =>
    JSON.parse(JSON.stringify({ ...entry, runId: "run-2" }).replaceAll("SQL", "Files")),
  );
  const result = await ledger.import(toLines(council().flatMap((entry, place) => [entry, second[place]])), { format });
  expect(result).toMatchObject({ imported: 1, refused: [{ code: "THREAD_EXISTS" }] });
  expect(JSON.stringify(await ledger.log())).not.toContain("Files");
});

test.each([
  [(logged) => toLines(logged.with(2, proposal("stranger"))), /line 3: "stranger" has no seat/],
  [(logged) => toLines(logged.slice(1)), /line 1 comes before any council_convened/],
  [(logged) => toLines([...logged, line("erased", { reason: "privacy" })]), /was erased/],
  [(logged) => toLines(logged).slice(0, -8), /line 6 belongs to this thread and is not valid JSON/],
  [(logged) => toLines(logged).replace(/("kind":"council_critique").*/, "$1"), /may be in a line that was not read/],
  [(logged) => toLines(logged.with(0, convened({}, { t: "01/02/2026" }))), /line 1: t is not plainly a time/],
  [
    (logged) => toLines(logged.toSpliced(4, 0, critique("ash", "Files"))),
    /line 5: ash gives a critique after the last round/,
  ],
  [() => "thread,member,answer\n", /not a provenance log/],
])("writes nothing of damaged log %#", async (damage, message) => {
  const ledger = await researchLedger();
  expect((await ledger.import(damage(council()), { format })).refused.at(-1).message).toMatch(message);
  expect(await ledger.log()).toEqual([]);
});

test("any lines in any order are taken or refused", async () => {
  const ledger = await researchLedger();
  const field = fc.constantFrom(
    ..."modelBindings tags critiques minorityReport scope reason member ledger protocol claims".split(" "),
  );
  const key = fc.constantFrom("t", "actor", "tokens", "id", "data", "kind");
  const odd = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant({ raisedBy: [{ toString: 1 }], seed: 1 }));
  const change = fc.tuple(fc.nat(6), fc.oneof(field, key), odd, fc.boolean());
  let run = 0;
  const property = fc.property(fc.array(change, { maxLength: 3 }), async (changes) => {
    const logged = council().toSpliced(3, 0, line("skipped", { scope: "cap" }));
    for (const [place, name, value, inData] of changes)
      logged[place] = inData
        ? { ...logged[place], data: { ...logged[place].data, [name]: value } }
        : { ...logged[place], [name]: value };
    const result = await ledger.import(toLines(logged), { format, prefix: `r${run++}-` });
    expect(result.imported + result.refused.length).toBeGreaterThan(0);
  });
  await fc.assert(property, { seed: 6, numRuns: 200 });
});

test("an exported fork is passed over, so that it is not counted or kept apart from its parent", async () => {
  const { ledger } = await imported(...council());
  await ledger.fork({ as: "f" });
  const exported = [await ledger.log("t"), await ledger.log("f")].flatMap(provenanceLines);
  const copy = await researchLedger();
  const result = await copy.import(exported.join("\n"), { format });
  expect(result).toMatchObject({ ok: true, imported: 1 });
  expect(result.files[0].notes).toEqual([expect.stringContaining("1 fork passed over (f)")]);
  expect(await copy.engine.store.readThread("f")).toEqual([]);
});
