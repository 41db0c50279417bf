import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { queryMethods } from "../../src/handlers/queries/library.js";
import { convene, inThread, propose, rule, skipCouncil, wholeCouncil } from "../support/commands.js";
import { parseLines } from "../support/files.js";
import { principal } from "../support/ledger.js";
import { exampleCommands, exported, fileLedger, orderErasure, sendAll } from "./support.js";

const csvRows = async (ledger, filter) => parse(await exported(ledger, "csv", filter), { columns: true });
const provenance = async (ledger, filter) => parseLines(await exported(ledger, "provenance", filter));

test("the CSV holds exactly the rows of the turns projection, for every protocol", async () => {
  const ledger = await fileLedger();
  await sendAll(ledger, exampleCommands());
  const rows = await csvRows(ledger);
  const turns = await queryMethods(ledger.engine).sql("SELECT * FROM turns ORDER BY thread_id, seq");
  const asText = (turn) => Object.fromEntries(Object.entries(turn).map(([name, value]) => [name, String(value ?? "")]));
  expect(rows.toSorted((a, b) => (a.thread_id < b.thread_id ? -1 : +(a.thread_id > b.thread_id)))).toEqual(
    turns.map(asText),
  );
  expect(rows.find((row) => row.thread_id === "demo-drop-table" && row.seq === "2")).toMatchObject({
    member: "model-b",
    round: "1",
    answer: "keep it",
    rationale: "Ninety days would miss a yearly job, such as the tax report.",
  });
});

test.each(["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\n=1", "＝1"])(
  "%j stays text in a spreadsheet",
  async (text) => {
    const ledger = await fileLedger();
    await ledger.play(convene(), propose("ash", "Red", { rationale: text }));
    expect((await csvRows(ledger))[0].rationale).toBe(`'${text}`);
  },
);

test("quotes, separators, line breaks and other scripts come back from the CSV unchanged", async () => {
  const ledger = await fileLedger();
  const rationale = 'a "b", c;=d\r\ne\nf\rg 成本 🙂';
  await ledger.play(convene(), propose("ash", "Red", { rationale }));
  expect((await csvRows(ledger))[0].rationale).toBe(rationale);
});

test("provenance lines have the planner's keys and no other", async () => {
  const ledger = await fileLedger();
  const [first, second, ...rest] = wholeCouncil(undefined, { riskTier: "T3" });
  const turn = { ...second, runId: "own-run", causedBy: "evt_1", tokens: { input: 5 } };
  await ledger.play({ ...first, runId: "run-1" }, turn, ...rest, rule("approve"), { ...skipCouncil(), threadId: "u" });
  const [lines, log] = [await provenance(ledger), await ledger.log()];
  expect(lines.map(({ id, t, kind, actor }) => [id, t, kind, actor])).toEqual(
    log.map(({ id, t, kind, actor }) => [id, t, kind, actor]),
  );
  for (const { id } of lines) expect(id).toMatch(/^evt_[A-Za-z0-9_-]+$/);
  const { id, t } = log[1];
  expect(lines[1]).toEqual({
    id,
    t,
    kind: "council_proposal",
    runId: "own-run",
    actor: "ash",
    causedBy: "evt_1",
    tokens: { input: 5 },
    data: { ...turn.data, threadId: "t" },
  });
  expect(Object.keys(lines[2])).toEqual(["id", "runId", "t", "kind", "actor", "data"]);
  expect([lines[0].runId, lines[2].runId, lines.at(-1).runId]).toEqual(["run-1", "run-1", "u"]);
  expect(lines[0].data.ledger).toMatchObject({ seed: log[0].facts.seed, settings: { policy: log[0].facts.policy } });
  expect(lines[7].data.ledger).toEqual({ gate: { action: "adopt", reasons: [] }, clearance: "pending" });
});

test("a member cannot pose as another thread or as the engine's notes, and loses nothing by trying", async () => {
  const ledger = await fileLedger();
  const forged = { threadId: "other", ledger: { erased: true } };
  await ledger.play(convene());
  await ledger.send(propose("ash", "Red", forged), { ...principal, supplied: true });
  const { data } = (await provenance(ledger))[1];
  expect([data.threadId, data.ledger]).toEqual(["t", { supplied: true, shadowed: forged }]);
});

test("an erased thread keeps its shape in every format, and none of its words", async () => {
  const ledger = await fileLedger();
  await ledger.play(...wholeCouncil());
  await orderErasure(ledger, "t");
  for (const format of ["csv", "prov", "provenance"]) expect(await exported(ledger, format)).not.toMatch(/colour|Red/);
  expect(await csvRows(ledger)).toHaveLength(7);
  expect((await provenance(ledger)).map(({ data }) => data.ledger.erased)).toEqual(Array(9).fill(true));
});

test("a thread and the filters of list choose what is exported", async () => {
  const ledger = await fileLedger();
  await sendAll(ledger, exampleCommands());
  const threads = async (filter) => [...new Set((await provenance(ledger, filter)).map(({ data }) => data.threadId))];
  expect(await threads({ threadId: "demo-job-queue" })).toEqual(["demo-job-queue"]);
  expect(await threads({ riskTier: "T3" })).toEqual(["demo-drop-table"]);
  expect(await threads({ threadId: "demo-drop-table", search: "snapshot" })).toEqual(["demo-drop-table"]);
  expect(await threads({ threadId: "demo-job-queue", riskTier: "T3" })).toEqual([]);
  expect(await csvRows(ledger, { riskTier: "T0" })).toEqual([]);
  expect(JSON.parse(await exported(ledger, "prov", { riskTier: "T0" })).entity).toEqual({});
  await expect(exported(ledger, "csv", { threadId: "none" })).rejects.toMatchObject({ code: "THREAD_NOT_FOUND" });
  await expect(exported(ledger, "xml")).rejects.toMatchObject({ code: "INVALID_USAGE" });
});

test.each(["csv", "prov", "provenance"])("a large %s export comes in bounded chunks of whole lines", async (format) => {
  const ledger = await fileLedger();
  const council = [convene(), propose("ash", "Red", { rationale: "word ".repeat(4000) })];
  await sendAll(ledger, Array.from({ length: 60 }, (_, n) => inThread(`t${n}`, council)).flat());
  const chunks = [];
  for await (const chunk of queryMethods(ledger.engine).export(format)) chunks.push(chunk);
  expect(chunks.length).toBeGreaterThan(3);
  expect(chunks.every((chunk) => chunk.endsWith("\n") && chunk.length < 400_000)).toBe(true);
  expect(chunks.join("").match(/word/g)).toHaveLength(60 * 4000);
  if (format === "prov") expect(Object.keys(JSON.parse(chunks.join("")).activity)).toHaveLength(60);
});
