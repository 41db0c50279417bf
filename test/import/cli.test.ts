import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openLedger } from "../../src/index.js";
import { ledgerOf } from "../study/support.js";
import { quickCli } from "../support/cli.js";
import * as say from "../support/commands.js";
import { outsideFile, readLines, root } from "../support/files.js";
import { lines, saved } from "./support.js";

const table = lines(
  "Results",
  "Thread;Agent;Answer;Confidence;Notes",
  "t;a;yes;90%;",
  "t;b;yes;0,9;",
  "u;a;maybe\u001b;;",
);
const flags = ["--format", "table", "--map", "member=agent", "--options", "yes,no"];

test("a dry run shows how the file is read, and makes no store", async () => {
  const cli = quickCli();
  const { stdout, status } = await cli.run(["import", saved(table), ...flags, "--dry-run"]);
  expect(stdout).toMatch(/semicolon-separated, header in row 2[\s\S]*member +from "Agent"[\s\S]*ignored: "Notes"/);
  expect(stdout).toMatch(/thread u: row 5, column "Answer": "maybe\\u001b" is not among the options/);
  expect([status, existsSync(cli.store)]).toEqual([1, false]);
});

test("imports from a pipe, exits 1 for what it refused, and forks what it took", async () => {
  const cli = quickCli();
  const { stdout, status } = await cli.run(["import", "-", ...flags, "--json"], table);
  expect([status, JSON.parse(stdout)]).toMatchObject([1, { ok: false, imported: 1, refused: [{ threadId: "u" }] }]);
  const policy = saved('{"maxRounds": 2}');
  const forked = await cli.json("fork", "t", "--at", "2", "--replace", "b=o3", "--policy", policy);
  expect(forked).toMatchObject({ threadId: "t-fork-1", waitingFor: ["a", "b"] });
  expect((await cli.run(["import", "-", ...flags, "--map", "answr=x"])).status).toBe(2);
});

test("an export of all three protocols is imported as it was, under whatever policy it had", async () => {
  const [source, copy] = [quickCli(), quickCli()];
  const ledger = await openLedger({ store: source.store, policy: { earlyStop: true, adoptAt: 0.95 } });
  onTestFinished(() => ledger.close());
  const examples = readdirSync(join(root, "examples")).filter((name) => /^\d.*\.jsonl$/.test(name));
  const commands = [
    ...examples.flatMap((name) => readLines(join(root, "examples", name))),
    ...say.inThread("early", [
      say.convene({ action: { tool: "paint" }, proceedOn: ["Red"], metadata: { job: 7 } }),
      ...say.proposals(["Red", "Red", "Red"], { ledger: 1, threadId: 2 }),
      { type: "halt", data: { reason: "chair-failed" }, tokens: { input: 9, usd: 0.25, partial: true } },
      say.synthesize(),
      { type: "redeem", data: { action: { tool: "paint" } } },
      say.resolve({ answer: "Red" }),
    ]),
    ...say.inThread("disowned", [
      say.convene({ options: null, maxRounds: 1 }),
      ...say.proposals(["Keep it.", "Leave it.", "Drop it."]),
      say.synthesize({ convergence: "unanimous", decision: "Drop it." }),
      ...say.signOffs(["ash", "birch"], { endorse: false, reason: "I said no." }),
      say.signOff("cedar"),
    ]),
    ...say.inThread(
      "open",
      say
        .deliberation(["Red", "Blue"])
        .concat(say.synthesize({ final: false }))
        .slice(0, 4),
    ),
    ...say.inThread("routed", [say.conveneSpecialists({ specialists: undefined, taskType: "campaign" })]),
    ...say.inThread("never", [say.skipCouncil("routine", { question: "Lunch?" })]),
  ];
  for (const command of commands) expect((await ledger.send(command)).error).toBeUndefined();
  await ledger.import(saved(lines("thread,member,answer", "solo,a,x")), { format: "table" });
  const threads = await ledger.list();
  // The import passes this one over.
  await ledger.fork("early", { at: 2 });

  const log = saved((await source.run(["export", "--format", "provenance"])).stdout);
  expect(new Set(threads.map(({ protocol }) => protocol)).size).toBe(4);
  expect(await copy.json("import", log, "--format", "provenance")).toMatchObject({
    refused: [],
    imported: threads.length,
  });
  expect(await ledger.import(log, { format: "provenance" })).toMatchObject({ refused: [], unchanged: threads.length });

  const copied = await openLedger({ store: copy.store });
  onTestFinished(() => copied.close());
  const substance = (record) => {
    const { origin, convenedAt, closedAt, head, events, clearance, clearedDecision, awaitingRuling, ruling, ...rest } =
      record;
    return { ...rest, outcome: record.outcome?.answer, redeemed: null, expiresAt: null, ruleBy: null };
  };
  for (const { threadId } of threads) {
    const [was, is] = [await ledger.record(threadId), await copied.record(threadId)];
    expect(substance(is)).toEqual(substance(was));
    expect([is.clearance, is.origin.at]).toEqual(["no-go", threadId === "solo" ? null : was.convenedAt]);
  }
  expect((await copied.record("disowned")).gate.reasons).toContain("not-endorsed");
  expect((await copied.replay()).ok).toBe(true);
});

test("the recorded forecasts as a table give the reference accuracy", async (context) => {
  const ledger = await ledgerOf();
  const reference = JSON.parse(readFileSync(outsideFile(context, "data/forecasts-reference.json"), "utf8"));
  await ledger.import(outsideFile(context, "data/forecasts-diverse_full.csv"), {
    format: "table",
    tags: ["condition"],
  });
  const { right, flips, correctMinority, unanimity, gate } = reference.diverse_full;
  const group = (await ledger.study({ by: "condition" })).groups.diverse_full;
  expect(group).toMatchObject({ right, flips, correctMinority, unanimity, gate });
  expect(group.baselines.bestMember).toBe(161);
  expect(group.logLoss.first).toBeCloseTo(0.501, 3);
  expect(group.logLoss.final).toBeCloseTo(0.481, 3);
});
