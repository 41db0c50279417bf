import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { readPage } from "../../src/handlers/queries/list.js";
import { summaryFields } from "../../src/projections/summary.js";
import { quickCli, testCli } from "../support/cli.js";
import { convene, conveneAdvisors, inThread, propose, rule, skipCouncil, wholeCouncil } from "../support/commands.js";
import { given, openTestLedger } from "../support/ledger.js";
import { exampleCommands, fileLedger, idsOf, sendAll } from "./support.js";

afterEach(() => vi.useRealTimers());

async function sendAt(ledger, time, commands) {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(time) });
  await sendAll(ledger, commands);
}

const ledger = await openTestLedger();
beforeAll(async () => {
  const [brief, ...turns] = wholeCouncil(undefined, { riskTier: "T3", tags: { team: "web", env: "prod" } });
  await sendAt(ledger, "2027-01-01T00:00Z", inThread("gated", [{ ...brief, runId: "run-1" }, ...turns]));
  await sendAt(
    ledger,
    "2027-01-02T23:59:59.999Z",
    inThread("flagged", wholeCouncil(["Red", "Red", "Blue"], { tags: { team: "web" } })),
  );
  await sendAt(
    ledger,
    "2027-01-03T00:00Z",
    inThread("split", wholeCouncil(["Red", "Blue"], { riskTier: "T1", tags: { team: "Web" } })),
  );
  await sendAt(ledger, "2027-01-03T12:00Z", [
    ...inThread("open", [
      convene({ modelBindings: [{ id: "a#1", model: "m-1" }, "b", "c"] }),
      { ...propose("b", "Red"), tokens: { model: "m-2" } },
    ]),
    { ...conveneAdvisors(), threadId: "advice" },
    { ...skipCouncil("routine", { question: "Rename it?" }), threadId: "none", runId: "run-1" },
  ]);
});
afterAll(() => ledger.engine.close());

test.each([
  [{}, "gated flagged split open advice none"],
  [{ status: "open" }, "open advice"],
  [{ status: "decided" }, "gated flagged"],
  [{ status: "escalated" }, "split"],
  [{ status: "skipped" }, "none"],
  [{ gate: "adopt" }, "gated"],
  [{ gate: "adopt-flagged" }, "flagged"],
  [{ gate: "escalate" }, "split"],
  [{ member: "cedar" }, "gated flagged"],
  [{ member: "a#1" }, "open"],
  [{ member: "m-1" }, "open"],
  [{ member: "m-2" }, "open"],
  [{ member: "north" }, "advice"],
  [{ member: "a" }, ""],
  [{ member: "Cedar" }, ""],
  [{ member: "chair" }, ""],
  [{ member: "" }, ""],
  [{ tags: { team: "web" } }, "gated flagged"],
  [{ tags: { team: "web", env: "prod" } }, "gated"],
  [{ tags: { env: "web" } }, ""],
  [{ runId: "run-1" }, "gated none"],
  [{ runId: "run" }, ""],
  [{ riskTier: "T3" }, "gated"],
  [{ riskTier: "T4" }, ""],
  [{ awaiting: true }, "gated split"],
  [{ awaiting: false }, "flagged open advice none"],
  [{ since: "2027-01-03" }, "split open advice none"],
  [{ until: "2027-01-02" }, "gated flagged"],
  [{ since: "2027-01-02", until: "2027-01-03T00:00" }, "flagged split"],
  [{ until: "2027-01-03T01:00+02:00" }, "gated"],
  [{ since: "2028-01-01" }, ""],
  [{ search: "rename" }, "none"],
  [{ threadId: "split" }, "split"],
  [{ threadId: "absent" }, ""],
  [{ search: "colour", member: "ash", awaiting: true, since: "2027-01-02" }, "split"],
])("%j lists: %s", async (filter, threads) => {
  expect((await idsOf(ledger.engine, filter)).join(" ")).toBe(threads);
});

test.each(["yesterday", "2027-02-30", "01/02/2027", "2027-01-02T25:00"])("the date %s is refused", async (since) => {
  await expect(idsOf(ledger.engine, { since })).rejects.toMatchObject({ code: "INVALID_USAGE", path: "since" });
});

test("a filter that does not exist is refused, and not taken for no filter", async () => {
  await expect(idsOf(ledger.engine, { tier: "T3" })).rejects.toMatchObject({ code: "INVALID_USAGE", path: "tier" });
});

test("a summary says what the record says", async () => {
  const examples = await given(...exampleCommands());
  const { threads } = await readPage(examples.engine, {}, { limit: 10 });
  expect(threads.map(({ dissenters }) => dissenters)).toEqual([["model-c"], [], [], []]);
  for (const summary of threads) {
    const record = await examples.record(summary.threadId);
    for (const field of summaryFields) expect(summary[field]).toEqual(record[field]);
  }
});

test("a thread leaves a filter as it moves on, and keeps its place", async () => {
  const own = await given();
  for (const command of wholeCouncil(undefined, { riskTier: "T4" })) {
    expect(await idsOf(own.engine, { awaiting: true })).toEqual([]);
    await own.play(command);
  }
  await own.play({ ...convene(), threadId: "later" });
  expect(await idsOf(own.engine, { awaiting: true })).toEqual(["t"]);
  await own.play(rule("approve"));
  expect(await idsOf(own.engine, { awaiting: true })).toEqual([]);
  expect(await idsOf(own.engine, { awaiting: false })).toEqual(["t", "later"]);
  expect(await idsOf(own.engine, { status: "open" })).toEqual(["later"]);
});

test("pages give each thread once, either way round, whatever the writers' clocks did", async () => {
  const own = await fileLedger();
  const all = Array.from({ length: 1100 }, (_, n) => ({
    id: `t${n}`,
    third: n % 3 === 0,
    day: [1, 2, 3, 1, 4, 5, 5, 6, 2, 7, 8][Math.floor(n / 100)],
  }));
  for (let n = 0; n < all.length; n += 100) {
    const commands = all
      .slice(n, n + 100)
      .map(({ id, third }) => ({ ...convene({ question: third ? "Third?" : "Other?" }), threadId: id }));
    await sendAt(own, `2027-01-0${all[n].day}T10:00Z`, commands);
  }
  vi.useRealTimers();
  for (const [filter, fits] of [
    [{}, () => true],
    [{ search: "third" }, ({ third }) => third],
    [{ until: "2027-01-02" }, ({ day }) => day <= 2],
    [{ search: "third", since: "2027-01-03", until: "2027-01-05" }, ({ third, day }) => third && day >= 3 && day <= 5],
  ]) {
    const expected = all.filter(fits).map(({ id }) => id);
    expect(await idsOf(own.engine, filter)).toEqual(expected);
    const paged = [];
    let page = null;
    while (page === null || page.cursor !== undefined) {
      page = await readPage(own.engine, filter, { limit: 100, newestFirst: true, after: page?.cursor });
      expect(page.threads.length).toBeGreaterThan(0);
      paged.push(...page.threads.map(({ threadId }) => threadId));
    }
    expect(paged).toEqual(expected.toReversed());
  }
});

test("an open ledger lists what another process has just written, and the command line takes every filter", async () => {
  const cli = quickCli();
  const own = await fileLedger(cli.store);
  expect(await idsOf(own.engine)).toEqual([]);
  await testCli({ COUNCIL_STORE: cli.store }).send(...exampleCommands());
  expect(await Promise.all([1, 2, 3].map(() => idsOf(own.engine, { riskTier: "T3" })))).toEqual(
    Array(3).fill(["demo-drop-table"]),
  );
  const flags =
    "--status decided --gate adopt --member model-b --tag source=scripted --run demo-cleanup --tier T3 --since 2020-01-01 --until 2999-01-01 --awaiting --search snapshot";
  expect(await cli.lines("list", ...flags.split(" "))).toMatchObject([
    { threadId: "demo-drop-table", clearance: "pending" },
  ]);
  await own.play({ ...convene({ question: "Red \u001b[31m\u202e?" }) });
  const { stdout, stderr } = await cli.run(["list"]);
  expect(stdout).toContain("Red \\u001b[31m\\u202e?");
  expect(stderr).toBe("5 threads, 1 awaiting a ruling.\n");
});
