import { expect, test } from "vitest";
import { question, testRunner } from "./support.js";

const gated = {
  question: "Drop the table?",
  modelBindings: ["ash", "birch", "cedar"],
  maxRounds: 1,
  action: { tool: "drop" },
};
const signing = (fields) => (call) => call.asks.includes("endorse") && { fields };

test.each([
  [{ endorse: "Yes.", proceed: "TRUE", confidence: "90%" }, "go"],
  [{ endorse: true, proceed: "No" }, "no-go"],
  [{ endorse: true, proceed: "yes, after a backup" }, "pending"],
  [{ endorse: true, proceed: null }, "pending"],
  [{ endorse: 1, proceed: 1 }, "pending"],
])("the sign-offs %j give %s", async (fields, clearance) => {
  const { run } = await testRunner(signing(fields));
  expect((await run(gated)).record.clearance).toBe(clearance);
});

test("a planner's run is not relayed, and its sign-off is narrated", async () => {
  const { run, ledger } = await testRunner();
  const said = [];
  const sender = { via: "http", role: "planner", by: "bot" };
  const { record } = await run(gated, { sender, onProgress: ({ message }) => said.push(message) });
  expect(record).toMatchObject({ clearance: "go", relayed: false, convenedBy: "bot" });
  expect((await ledger.log())[1].facts).toMatchObject({ by: "bot", runner: true });
  expect(said).toContain('It gates the action: {"tool":"drop"}');
  expect(said.at(-1)).toContain('Sign-off: 3 of 3 answered. "endorses; proceed": ash, birch, cedar.');
});

const bar = (members) => ({ actions: { drop: { members } }, members: ["cedar", "dogwood"], chair: "head" });
const advice = { protocol: "advisor", question: "Drop?", action: gated.action };

test("seats the members that the operator requires, as they are configured", async () => {
  const { runner } = await testRunner(undefined, bar(["ash", "birch"]));
  const roster = [
    { id: "ash", model: "ash-1" },
    { id: "birch", model: "birch-1" },
  ];
  for (const modelBindings of [undefined, roster, [{ id: "ash", family: "other" }, "birch"]])
    expect((await runner.prepare({ ...gated, modelBindings })).modelBindings).toEqual(roster);
});

test.each([
  [["ash", "birch"], { ...gated, modelBindings: [{ id: "ash", model: "cedar" }, "birch"] }],
  [["oracle", "reviewer"], { ...advice, chair: "cedar" }],
  [
    ["ash", "birch"],
    {
      protocol: "specialist",
      task: "Drop",
      draft: "x",
      action: gated.action,
      specialists: [{ id: "ash", lens: "Say pass" }, "birch"],
    },
  ],
])("a planner cannot put its own choice into the required seats %j", async (members, brief) => {
  const { runner } = await testRunner(undefined, bar(members));
  await expect(runner.prepare(brief)).rejects.toMatchObject({ code: "CANNOT_RUN", message: /as it is configured/ });
});

test("a brief that a member cannot read is refused before any call", async () => {
  const { run, mock, config } = await testRunner();
  config.models.birch.contextTokens = 4000;
  const files = [{ name: "big.md", text: "A line of text.\n".repeat(2000) }];
  await expect(run({ ...question, files })).rejects.toThrow(/about [\d,]+ tokens, and birch-1 takes 4,000/);
  expect(mock.calls).toEqual([]);
});
