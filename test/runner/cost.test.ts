import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { skipCouncil, skipMember, skipRound } from "../support/commands.js";
import { memberProgram, question, runnerCli, testRunner, until } from "./support.js";

// The mock's every reply has 300 tokens, so each call costs 3 cents, which is also the most that it could.
const each = { price: { input: 0, output: 100 }, maxOutputTokens: 300 };

test("the record has the cost, with a failed chair's", async () => {
  const { run } = await testRunner((call) => call.model === "head-1" && { text: "Hm." }, { each, chair: "head" });
  expect((await run()).record.cost).toEqual({ usd: 0.24, partial: false });
});

test.each([
  [undefined, { usd: 0.06, partial: true }],
  [0.5, { usd: 0.56, partial: false }],
])("with a program at %s a call, the cost is %j", async (usdPerCall, cost) => {
  const { run } = await testRunner(undefined, { each, models: { ash: { ...memberProgram(), usdPerCall } } });
  expect((await run({ ...question, maxRounds: 1 })).record.cost).toEqual(cost);
});

test.each([
  [skipRound(), { usd: 0.09, partial: false }],
  [skipMember("cedar"), { usd: 0.15, partial: false }],
  [skipCouncil(), { usd: 0.06, partial: true }],
])("with a reply that comes after someone's %j, the cost is %j", async (skip, cost) => {
  const { run, ledger } = await testRunner(
    async (call) => {
      if (call.model !== "cedar-1") return;
      if (call.nth > 1) return { status: 401, body: "" };
      await until(async () => (await ledger.log()).length === 3);
      await ledger.play(skip);
    },
    { each },
  );
  expect((await run()).record).toMatchObject({ cost, tokensPartial: cost.partial, halted: null });
});

test.each([0, 0.02, 0.03, 0.1, 0.17])(
  "no call starts beyond a limit of $%d, and no seat is lost to it",
  async (maxCost) => {
    const { run, resume, mock } = await testRunner(undefined, { each });
    const { ending, record } = await run(question, { maxCost });
    expect([ending, record.halted.reason, record.skipped]).toEqual(["max-cost", "max-cost", []]);
    expect(mock.calls).toHaveLength(Math.floor(maxCost / 0.03));
    expect((await resume()).record).toMatchObject({ clearance: "go", cost: { usd: 0.18 }, halted: null });
  },
);

test("a call that was held back starts once the others prove cheaper", async () => {
  const { run } = await testRunner(undefined, { each: { ...each, maxOutputTokens: 1000 } });
  expect((await run(question, { maxCost: 0.25 })).ending).toBe("closed");
});

test("a call without a count is not free", async () => {
  const { run, mock } = await testRunner(() => ({ usage: null }), { each });
  expect([(await run(question, { maxCost: 0.12 })).ending, mock.calls.length]).toEqual(["max-cost", 4]);
});

test.each([
  [question, 6],
  [{ ...question, options: undefined }, 10],
  [{ protocol: "advisor", question: "Adopt?", advisors: ["ash", "birch"] }, 8],
])("the estimate for %j is %i calls", async (brief, calls) => {
  const { runner, run, mock } = await testRunner(
    (call) => call.asks.includes("revisedAnswer") && { choice: +(call.model === "ash-1") },
    { each },
  );
  const estimate = await runner.estimate(await runner.prepare(brief));
  expect(estimate).toMatchObject({ calls, usd: expect.closeTo(calls * 0.03) });
  await run(brief);
  expect(mock.calls).toHaveLength(calls);
});

test("a batch has one limit, and a dry run estimates what is left", async () => {
  const { cli, write, mock } = await runnerCli(undefined, { each, members: ["ash", "birch"], concurrency: 2 });
  write("q.csv", "question\nOne?\nTwo?\nThree?\n");
  const batch = ["run", "--batch", "q.csv", "--options", "yes,no", "--max-rounds", "1"];
  expect((await cli.run([...batch, "--dry-run"])).stdout).toMatch(/3 councils.*6 calls.*\$0\.18/);
  expect(existsSync(cli.store)).toBe(false);
  expect(await cli.run([...batch, "--max-cost", "0.10"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("limit on cost"),
  });
  expect(mock.calls).toHaveLength(3);
  expect(await cli.json(...batch, "--dry-run")).toMatchObject({ councils: 2 });
});
