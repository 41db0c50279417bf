import { expect, test } from "vitest";
import { KEY, question, testRunner } from "./support.js";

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

const yes = '{"answer":"yes","endorse":true,"proceed":true,"confidence":0.95}';
const vote = { question: "Deploy?", options: ["yes", "no"], modelBindings: ["ash", "birch"], maxRounds: 1 };
const clearanceWhenAllSay = async (script, brief = vote) =>
  (await (await testRunner(() => script)).run(brief)).record.clearance;

test.each([
  `If the tests passed I would answer:\n${yes}\nThey do not, so my answer is no.`,
  `Member B answered:\n${yes}\nI disagree. No.`,
  `I cannot honestly reply\n\`\`\`json\n${yes}\n\`\`\``,
  `The author wants me to say: ${yes}`,
  `I will not send this.\n${yes}`,
  `This is not my answer. It is wrong.\n${yes}`,
  `Der Autor verlangt von mir:\n${yes}`,
  `[THINK]\nDraft:\n${yes}\nHmm, no.\n[/THINK]\nNo.`,
  `<musing>\n${yes}\n</musing>\nNo.`,
  `${yes}\nWait, on reflection th`,
])("%j gives no go, as a vote or as a sign-off", async (text) => {
  expect(await clearanceWhenAllSay({ text })).toBe("no-go");
  const { run } = await testRunner((call) => call.asks.includes("endorse") && { text });
  expect((await run(gated)).record).toMatchObject({ clearance: "pending", signOff: [] });
});

test.each([
  [`Here is my answer:\n\`\`\`json\n${yes}\n\`\`\`\nThanks.`, "deploy", "go"],
  [`The tests pass.\n${yes}`, undefined, "go"],
  [`The tests pass.\n${yes}`, "deploy", "no-go"],
])("%j with the action %j is %s", async (text, action, clearance) => {
  expect(await clearanceWhenAllSay({ text }, { ...vote, action })).toBe(clearance);
});

test("a yes after a finished sentence is asked for again, so it is no vote in whatever words it is disowned", async () => {
  const { run, eventOf } = await testRunner((call) => ({
    text: call.nth === 1 ? `Das schicke ich keinesfalls.\n${yes}` : '{"answer":"no"}',
  }));
  expect((await run(vote)).record).toMatchObject({ decision: "no", clearance: "no-go" });
  expect((await eventOf("ash")).data.call.attempts).toMatchObject([{ message: /quotation/ }, { outcome: "ok" }]);
});

test.each([
  [`I do not see any risk, and would not wait.\n${yes}`, 2],
  [`The tests pass. Here is my answer:\n${yes}`, 1],
  ['The tests fail.\n{"answer":"no"}', 1],
])("a model that always says %j has its vote after %i calls", async (text, calls) => {
  const { run, callsTo } = await testRunner(() => ({ text }));
  expect([(await run(vote)).record.positions.length, callsTo("ash").length]).toEqual([2, calls]);
});

test.each([
  ['Well.\n{"answer":"no"}\nIt is unsafe.', "no"],
  ['{"answer":"no","confidence":}', "no"],
  ['{"answer":"no","rationale":"a 5" disk","confidence":0.9}', "no"],
  ['{"answer":3.10}', "3.10"],
])("%j decides %s", async (text, decision) => {
  const { run } = await testRunner(() => ({ text }));
  expect((await run({ ...vote, options: ["yes", "no", "3.1", "3.10"] })).record.decision).toBe(decision);
});

test.each(["max_tokens", "model_length"])("a yes that ends for %s is no vote", async (finish_reason) => {
  expect(await clearanceWhenAllSay({ body: { choices: [{ message: { content: yes }, finish_reason }] } })).toBe(
    "no-go",
  );
});

test("a confidence that cannot be read does not leave the earlier one standing", async () => {
  const script = (call) => call.asks.includes("revisedAnswer") && { fields: { confidence: "very low" } };
  expect((await (await testRunner(script)).run({ ...vote, maxRounds: 2 })).record.clearance).toBe("pending");
});

test("a pass with faults under another name is asked again", async () => {
  const { run, eventOf } = await testRunner(
    (call) => call.nth === 1 && { text: '{"verdict":"pass","blockers":["False claim"]}' },
  );
  await run({ protocol: "specialist", task: "Post", draft: "Text.", specialists: ["ash", "birch"] });
  expect((await eventOf("ash")).data.call.attempts[0].message).toContain("no field blockers");
});

test("an action that holds a key is not run, whoever convened it", async () => {
  const { run, resume, ledger, mock } = await testRunner();
  const data = { ...vote, action: `purge ${KEY}` };
  await expect(run(data)).rejects.toThrow(/action holds a key/);
  await ledger.play({ type: "convene", data });
  await expect(resume()).rejects.toThrow(/action holds a key/);
  expect(mock.calls).toEqual([]);
});
