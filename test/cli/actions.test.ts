import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { openLedger } from "../../src/index.js";
import { quickCli } from "../support/cli.js";
import {
  answer,
  convene,
  convenePanel,
  critiques,
  inThread,
  proposals,
  resolve,
  rule,
  skipCouncil,
  synthesize,
} from "../support/commands.js";
import { scratch } from "../support/files.js";
import { given, principal, refused, testLedger } from "../support/ledger.js";

const DROP = { tool: "db.drop", args: { table: "legacy", cascade: true } };
const asking = (threadId, answer, action = DROP) =>
  inThread(threadId, [
    convene({ options: ["yes", "no"], action }),
    ...proposals([answer, answer, answer]),
    ...critiques([answer, answer, answer]),
    synthesize(),
  ]);
const together = ({ engine }, commands) => Promise.all(commands.map((command) => engine.send(command, principal)));
const outcomes = (ledger, ...threadIds) =>
  Promise.all(threadIds.map((id) => ledger.record(id).then(({ clearance, askedAgain }) => askedAgain ?? clearance)));

test("asking again after a no escalates, whatever the spelling, and another action is not affected", async () => {
  const ledger = await given(
    ...asking("a", "no", "Drop it"),
    ...asking("b", "yes", " drop  IT"),
    ...asking("c", "yes", "Keep it"),
    ...asking("d", "yes", "Keep it"),
  );
  expect(await outcomes(ledger, "a", "b", "c", "d")).toEqual(["no-go", "a", "go", "go"]);
  expect((await ledger.record("b")).gate).toEqual({ action: "escalate", reasons: ["asked-again"] });
});

test("a go that was taken back counts as a no, until it is erased or a day has passed", async ({ onTestFinished }) => {
  const ledger = await given(...asking("a", "yes"), { ...rule("reject"), threadId: "a" }, ...asking("b", "yes"));
  expect(await outcomes(ledger, "b")).toEqual(["a"]);
  await ledger.play(...["a", "b"].map((threadId) => ({ type: "erase", threadId, data: { reason: "other" } })));
  await ledger.play(...asking("c", "yes"), ...asking("d", "no"));
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_401_000 });
  onTestFinished(() => void vi.useRealTimers());
  await ledger.play(...asking("e", "yes"));
  expect(await outcomes(ledger, "c", "e")).toEqual(["go", "go"]);
});

test("commands that are sent together are decided as if one by one", async () => {
  const ledger = await testLedger();
  const commands = [...asking("a", "yes"), ...asking("b", "yes"), ...asking("c", "no"), ...asking("d", "yes")];
  expect((await together(ledger, commands)).filter(({ ok }) => !ok)).toEqual([]);
  expect(await outcomes(ledger, "a", "b", "c", "d")).toEqual(["go", "go", "no-go", "c"]);
});

test("of two councils that sit at once, on two connections, the later cannot clear while the first is open", async () => {
  const store = join(scratch(), "ledger.db");
  const [one, other] = [await testLedger({ store }), await testLedger({ store })];
  const [first, second] = [asking("a", "yes"), asking("b", "yes")];
  await one.play(...first.slice(0, -1));
  await other.play(...second);
  await one.play(first.at(-1));
  expect(await outcomes(one, "a", "b")).toEqual(["go", "a"]);
});

test("a lookup holds up no other thread, and one that fails clears nothing", async () => {
  const ledger = await given(...asking("a", "yes").slice(0, -1));
  let fail = null;
  const progress = vi.spyOn(await ledger.engine.projections(), "progress");
  progress.mockImplementationOnce(() => new Promise((_, reject) => (fail = reject)));
  const closing = ledger.send({ ...synthesize(), threadId: "a" });
  await vi.waitUntil(() => fail, { interval: 1, timeout: 30_000 });
  await ledger.play(convene());
  fail(new Error("no disk"));
  expect([(await closing).ok, (await ledger.record("a")).status]).toEqual([false, "open"]);
});

test("redeem exits with 0 once, and only for the action that was cleared", async () => {
  const cli = quickCli();
  const ledger = await testLedger({ store: cli.store });
  await ledger.play(...asking("t", "yes"), ...asking("text", "yes", "{not JSON"));
  const redeem = (action, threadId = "t") => cli.run(["redeem", threadId, "--action", action]);
  expect(await redeem('{"tool": "db.drop"}')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("ACTION_MISMATCH"),
  });
  const same = '{"args": {"cascade": true, "table": "legacy"}, "tool": "db.drop"}';
  const runs = await Promise.all([redeem(same), redeem(same), redeem("{not JSON", "text")]);
  expect(runs.map(({ status }) => status).sort()).toEqual([0, 0, 1]);
  expect(runs.map(({ stderr }) => stderr).join()).toContain("ALREADY_REDEEMED");
  expect((await cli.run(["list"])).stdout).toMatch(/^t +decided +\S+ +redeemed .+\[\{"tool"/m);
});

test("a thread's text and notes are limited, and it can still be closed and erased", async () => {
  const members = Array.from({ length: 16 }, (_, n) => `m${n}`);
  const rationale = "x".repeat(490_000);
  const turn = (type, n, data) => ({ type, actor: members[n], data: { ...data, rationale } });
  const { engine } = await testLedger();
  const send = async (command) => (await engine.send({ threadId: "t", ...command }, principal)).error?.code;
  await send(convene({ modelBindings: members, maxRounds: 3, context: rationale }));
  const codes = await Promise.all([
    ...members.map((_, n) => send(turn("propose", n, { answer: n % 2 ? "Red" : "Blue" }))),
    ...members.map((_, n) => send(turn("critique", n, { revisedAnswer: "Red" }))),
    send(skipCouncil()),
    send({ type: "erase", data: { reason: "other" } }),
  ]);
  expect(codes).toEqual([...Array(31).fill(undefined), "TOO_LARGE", undefined, undefined]);

  const noted = await given(...asking("t", "yes"));
  await together(noted, inThread("t", Array(100).fill(resolve({ correct: true }))));
  await noted.play(refused("TOO_LARGE", resolve({ correct: false })), rule("reject"));
});

test("the library's redeem resolves once", async () => {
  const ledger = await openLedger({ store: ":memory:" });
  for (const command of asking("t", "yes")) await ledger.send(command);
  await ledger.redeem("t", DROP, { actor: "deployer" });
  await expect(ledger.redeem("t", DROP)).rejects.toMatchObject({ code: "ALREADY_REDEEMED" });
  expect(await ledger.sql("SELECT redeemed_by, rules FROM threads")).toEqual([{ redeemed_by: "deployer", rules: 2 }]);
  await ledger.close();
});

test("a follow-up gets the conversation of a panel that was sent with it, and is erased with that", async () => {
  const ledger = await testLedger();
  const solo = (more) => [
    { ...convenePanel({ modelBindings: ["ash"], ...more }), id: "c" },
    answer("ash"),
    synthesize(),
  ];
  const commands = [...inThread("p", solo()), ...inThread("q", solo({ follows: "p", question: "And now?" }))];
  expect((await together(ledger, commands)).filter(({ ok }) => !ok)).toEqual([]);
  expect(JSON.stringify((await ledger.log("q"))[0].data.conversation)).toContain("Is this code safe?");
  expect(await ledger.send(commands[3])).toMatchObject({ ok: true, duplicate: true });
  await ledger.play({ type: "erase", threadId: "p", data: { reason: "privacy" } });
  expect((await ledger.record("q")).erased).toBe(true);
});

test("the library refuses a misspelt setting", async () => {
  await expect(openLedger({ store: ":memory:", action: { "*": { minTier: "T4" } } })).rejects.toMatchObject({
    code: "INVALID_CONFIG",
  });
});
