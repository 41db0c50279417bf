import { expect, test } from "vitest";
import { openLedger } from "../../src/index.js";
import { skipCouncil, skipRound } from "../support/commands.js";
import { principal } from "../support/ledger.js";
import { memberProgram, question, testRunner, until } from "./support.js";

const oneRound = { ...question, maxRounds: 1 };
const four = { ...oneRound, modelBindings: ["ash", "birch", "cedar", "dogwood"] };
const advice = { protocol: "advisor", question: "Adopt?", advisors: ["ash", "birch"] };
const down = { status: 401, body: { error: { message: "No entry." } } };

test("gives a refused reply one more try, with the reason, and counts both", async () => {
  const bad = '{"answer":"perhaps"}';
  const { run, eventOf, callsTo } = await testRunner((call) => call.nth === 1 && { text: bad });
  expect((await run(oneRound)).record.decision).toBe("now");
  const [, earlier, complaint] = callsTo("ash")[1].messages;
  expect(earlier).toEqual({ role: "assistant", text: bad });
  expect(complaint.text).toContain("is not an option");
  const { tokens, data } = await eventOf("ash");
  expect(tokens).toMatchObject({ input: 2000, output: 200, thinking: 400 });
  expect(data.call.attempts).toMatchObject([
    { outcome: "refused", code: "INVALID_ANSWER", raw: bad },
    { outcome: "ok" },
  ]);
});

test.each([
  [{ text: '{"rationale":"fine"}' }, "refused"],
  [{ text: '{"reason":"fine"}' }, "unreadable"],
  [{ text: '{"answer":"now","answer":"later"}' }, "refused"],
  [{ text: `{"answer":"now","rationale":"${"x".repeat(600_000)}"}` }, "refused"],
  [{ text: "" }, "empty"],
  [{ text: null }, "empty"],
  [{ text: "Now, surely." }, "unreadable"],
])("skips a member after two unusable replies, and gives it no vote (%#)", async (script, outcome) => {
  const { run, eventOf } = await testRunner((call) => call.model === "ash-1" && script);
  const { record } = await run(oneRound);
  expect(record.positions.map(({ member }) => member)).toEqual(["birch", "cedar"]);
  expect(await eventOf("ash")).toMatchObject({
    facts: { reason: "invalid-reply" },
    tokens: { input: expect.toSatisfy((input) => input >= 2000) },
    data: { call: { attempts: [{ outcome }, { outcome }] } },
  });
});

test("reads the field, not the prose, and keeps the text of a reply that needed repair", async () => {
  const text = 'Later, some say. ```json\n{"answer":"now","rationale":"nothing was put off until later"}\n```';
  const { run, eventOf } = await testRunner(() => ({ text }));
  await run(oneRound);
  expect((await eventOf("ash")).data).toMatchObject({
    answer: "now",
    call: { attempts: [{ raw: text }, { raw: text }] },
  });
});

test("a reply cannot say who spoke or how it was run", async () => {
  const fields = { call: { cost: 0 }, runId: "forged", freshContext: true, modelBinding: "birch", threadId: "other" };
  const { run, ledger } = await testRunner(() => ({ fields }));
  const { record } = await run(advice);
  expect(record.passes[1].advisors.map(({ freshContext }) => freshContext)).toEqual([false, false]);
  for (const { data, threadId } of (await ledger.log()).slice(1, -1)) {
    expect([threadId, data.call.cost, data.modelBinding]).toEqual(["t", null, undefined]);
    expect(data.runId).not.toBe("forged");
    expect(data.call.attempts[0].raw).toContain("forged");
  }
});

test("one answer of four is no quorum", async () => {
  const { run } = await testRunner((call) => call.model !== "cedar-1" && down);
  const { record } = await run(four);
  expect(record).toMatchObject({ decision: null, clearance: "pending", convergence: "no-consensus" });
  expect(record.gate.reasons[0]).toBe("no-quorum");
});

test("no answer gives no figure of agreement", async () => {
  const { run } = await testRunner(() => down);
  expect((await run()).record).toMatchObject({ status: "skipped", clearance: "no-go", convergence: null });
});

test("two against two is a tie", async () => {
  const { run } = await testRunner((call) => ({ choice: /ash|birch/.test(call.model) ? 0 : 1 }));
  expect((await run(four)).record).toMatchObject({ decision: null, convergence: "split" });
});

test("a dissenter that fails in round 2 stays in the minority report", async () => {
  const { run } = await testRunner((call) => call.model === "cedar-1" && (call.nth === 1 ? { choice: 1 } : down));
  const { record } = await run();
  expect(record.positions[2]).toMatchObject({ answer: "later", carried: true });
  expect(record.minorityReport.raisedBy).toEqual(["cedar"]);
});

test("shows no peer in round 1, and no name afterwards", async () => {
  const rationale = (call) => `As ${call.model}, I rely on secret ${call.model[0]}.`;
  const { run, callsTo, eventOf } = await testRunner((call) => ({ fields: { rationale: rationale(call) } }), {
    chair: "head",
    concurrency: 1,
  });
  await run();
  const [first, second] = callsTo("cedar");
  expect(first.text).not.toContain("secret");
  expect(second.text.match(/secret ./g).sort()).toEqual(["secret a", "secret b", "secret c"]);
  expect(second.text + callsTo("head")[0].text).not.toMatch(/ash|birch/);
  expect((await eventOf("ash")).data.rationale).toContain("ash-1");
});

test("says when seats share a model", async () => {
  const { run } = await testRunner(undefined, { members: ["ash", "ash", "ash"] });
  const { record } = await run({ question: "Shard?", options: ["now", "later"] });
  expect(record.members.map(({ id }) => id)).toEqual(["ash", "ash#2", "ash#3"]);
  expect(record.notes).toContain("same-family");
});

test("with no chair named, the first member that is still seated chairs", async () => {
  const { run, mock } = await testRunner((call) =>
    call.model === "ash-1"
      ? down
      : call.asks.includes("answer") && { choice: call.model.length + call.model.charCodeAt(0) },
  );
  const { record } = await run({ ...oneRound, options: undefined });
  expect(mock.calls.find(({ asks }) => asks.includes("convergence")).model).toBe("birch-1");
  expect(record.notes).toContain("chair-is-member");
});

test("when the chair fails the thread stays open, and resuming calls only the chair", async () => {
  const error = { text: '{"error":"Unable to generate the synthesis."}' };
  const { run, resume, mock, ledger } = await testRunner((call) => call.model === "head-1" && call.nth <= 2 && error);
  const failed = await run(question, { chair: "head" });
  expect(failed).toMatchObject({
    ending: "failed",
    record: { status: "open", halted: { reason: "chair-failed" }, tokensSpent: { input: 8000 } },
    problem: { code: "RUN_FAILED" },
  });
  expect((await resume()).record.majorityRationale).toBe("The chair finds it simpler.");
  expect(mock.calls.slice(8).map(({ model }) => model)).toEqual(["head-1"]);
  expect((await ledger.log()).slice(-2)).toMatchObject([
    {
      tokens: { input: 2000, model: "head-1" },
      data: { calls: [{ attempts: [{ raw: error.text }, { raw: error.text }] }] },
    },
    { tokens: { input: 1000 } },
  ]);
});

test("a chair that answers for the wrong stage is asked only once more", async () => {
  const text = JSON.stringify({
    stage: "memo",
    recommendation: "Go.",
    rationale: "",
    confidence: { level: "high", reason: "" },
  });
  const { run, callsTo } = await testRunner((call) => call.model === "head-1" && { text }, { chair: "head" });
  expect((await run(advice)).ending).toBe("failed");
  expect(callsTo("head")).toHaveLength(2);
});

test("a late reply is dropped, and is not the member's fault", async () => {
  const { run, ledger } = await testRunner(async (call) => {
    if (call.model !== "cedar-1") return;
    await until(async () => (await ledger.log()).length === 3);
    await ledger.play(skipRound());
  });
  const { record } = await run();
  expect(record.skipped).toEqual([{ scope: "round", reason: "interrupted", member: null }]);
  expect(record.positions).toHaveLength(2);
});

test("makes no queued call for a council that was closed meanwhile", async () => {
  const { run, ledger, mock } = await testRunner(async () => void (await ledger.play(skipCouncil())), {
    concurrency: 1,
  });
  expect((await run()).record.status).toBe("skipped");
  expect(mock.calls).toHaveLength(1);
});

test("stops when the store is unavailable, and blames no member", async () => {
  const { run, resume, ledger } = await testRunner();
  const { send } = ledger.engine;
  ledger.engine.send = async (command, sender) =>
    command.type === "critique"
      ? { ok: false, error: { code: "STORE_UNAVAILABLE", message: "Full." } }
      : send(command, sender);
  await expect(run()).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
  ledger.engine.send = send;
  expect((await resume()).record).toMatchObject({ clearance: "go", skipped: [] });
});

test("keeps to the budget that the engine sets", async () => {
  const { run, mock } = await testRunner();
  const { record } = await run({ ...question, tokensPerTurn: 100, tokenBudget: 4000 });
  expect(record.skipped).toMatchObject([{ scope: "round", reason: "budget" }]);
  expect(mock.calls).toHaveLength(3);
});

test("an advisor on an API continues its conversation, and a program starts afresh", async () => {
  const { run, callsTo } = await testRunner(undefined, { models: { birch: memberProgram() }, chair: "head" });
  const { record } = await run(advice);
  const [first, second] = callsTo("ash");
  expect(second.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
  expect(second.messages[0].text).toBe(first.text);
  expect(Object.keys(JSON.parse(second.messages[1].text)).sort()).toEqual(["confidence", "recommendation"]);
  expect(record.passes[1].advisors).toMatchObject([
    { freshContext: false, runId: record.passes[0].advisors[0].runId },
    { freshContext: true, runId: null },
  ]);
});

test("councils share the runner's limit, and fill it", async () => {
  const { runner, mock } = await testRunner(async () => void (await until(() => mock.mostActive >= 4)), {
    concurrency: 4,
  });
  const results = await Promise.all(
    Array.from({ length: 12 }, () => runner.run({ data: question }, { sender: principal })),
  );
  expect(results.map(({ record }) => record.clearance)).toEqual(Array(12).fill("go"));
  expect([mock.mostActive, mock.calls.length]).toEqual([4, 72]);
});

test("goes on when its watcher has gone", async () => {
  const { run } = await testRunner();
  const onProgress = () => expect.fail("The client has disconnected.");
  expect((await run(question, { onProgress })).record.clearance).toBe("go");
});

test("the library runs and resumes", async () => {
  const { config } = await testRunner();
  const ledger = await openLedger({ store: ":memory:", ...config });
  const { ending, next } = await ledger.run(question, { threadId: "t", runId: "plan-1", chair: "me" });
  expect([ending, next.tasks[0].actor]).toEqual(["chair", "chair"]);
  expect((await ledger.resume("t")).ending).toBe("chair");
  expect((await ledger.resume("t", { chair: "head" })).record).toMatchObject({ clearance: "go", runId: "plan-1" });
  await ledger.close();
});

test("free text gets a chair even where the answers are the same, and it may state the count", async () => {
  const text = '{"decision":"Course 0","convergence":"unanimous"}';
  const { run, mock } = await testRunner((call) => call.asks.includes("majorityRationale") && { text });
  expect((await run({ ...oneRound, options: undefined })).record.notes).toContain("chair-is-member");
  expect(mock.calls).toHaveLength(4);
});

test("a chair whose confidence cannot be read is asked again", async () => {
  const unsure = (call) => call.model === "head-1" && { fields: { confidence: call.nth === 1 ? "very low" : "10%" } };
  const { run } = await testRunner(unsure, { chair: "head" });
  expect((await run()).record).toMatchObject({ confidence: 0.1, clearance: "pending" });
});
