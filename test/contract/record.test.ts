import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { canonicalJson } from "../../src/integrity/canonical.js";
import {
  convene,
  deliberation,
  proposals,
  propose,
  resolve,
  rule,
  skipCouncil,
  skipMember,
  synthesize,
  wholeCouncil,
} from "../support/commands.js";
import { given, recordAfter, refused } from "../support/ledger.js";

const agreed = (brief) => wholeCouncil(["Red", "Red"], brief);
const tied = wholeCouncil(["Red", "Blue"]);

describe("clearance", () => {
  const T3 = { riskTier: "T3" };

  test.each([
    ["an open thread", [convene(T3)], ["open", "pending", false, null]],
    ["a decision with no tier", agreed(), ["decided", "go", false, "Red"]],
    ["a T2 decision", agreed({ riskTier: "T2" }), ["decided", "go", false, "Red"]],
    ["a T3 decision", agreed(T3), ["decided", "pending", true, null]],
    ["a T4 decision", agreed({ riskTier: "T4" }), ["decided", "pending", true, null]],
    ["an escalation", tied, ["escalated", "pending", true, null]],
    ["a skipped council", [convene(), skipCouncil()], ["skipped", "no-go", false, null]],
    ["a skipped T3 council", [convene(T3), skipCouncil()], ["skipped", "pending", true, null]],
    ["an approval", [...agreed(T3), rule("approve", { decision: "Ignored" })], ["decided", "go", false, "Red"]],
    ["a rejection", [...agreed(T3), rule("reject")], ["decided", "no-go", false, null]],
    ["an override", [...tied, rule("override", { decision: " green" })], ["escalated", "go", false, "Green"]],
    ["a resolved thread", [...agreed(T3), resolve({ correct: true })], ["decided", "pending", true, null]],
  ])("of %s", async (_, commands, expected) => {
    const { status, clearance, awaitingRuling, clearedDecision } = await recordAfter(...commands);
    expect([status, clearance, awaitingRuling, clearedDecision]).toEqual(expected);
  });
});

describe("a ruling", () => {
  test("is given once, and only where it is awaited", async () => {
    await given(...agreed(), refused("OUT_OF_TURN", rule("approve")));
    const { ruling } = await recordAfter(
      ...tied,
      { ...rule("reject"), actor: "lead" },
      refused("OUT_OF_TURN", rule("override", { decision: "Red" })),
    );
    expect(ruling).toEqual({ verdict: "reject", reason: "I checked.", by: "lead", at: expect.any(String) });
  });

  test("needs a reason, and a decision to approve or to put in its place", () =>
    given(
      ...tied,
      ...[rule("approve"), rule("override"), rule("reject", { reason: " " })].map((command) =>
        refused("INVALID_COMMAND", command),
      ),
    ));

  test("cannot forge who gave it", async () =>
    expect((await recordAfter(...tied, rule("reject", { by: "someone" }))).ruling.by).toBe("principal"));
});

test("an outcome is one of the options or a verdict, and the latest counts", async () => {
  const ledger = await given(
    ...agreed(),
    refused("INVALID_ANSWER", resolve({ answer: "Pink" })),
    refused("INVALID_COMMAND", resolve({})),
    resolve({ answer: " blue" }),
  );
  expect((await ledger.record()).outcome).toEqual({ answer: "Blue", by: "chair", at: expect.any(String) });
  await ledger.play(resolve({ correct: false }));
  expect((await ledger.record()).outcome).toEqual({ correct: false, by: "chair", at: expect.any(String) });
});

test("a council that was not convened has a record with no protocol", async () => {
  const record = await recordAfter(
    skipCouncil("routine", { question: "Rename it?" }),
    refused("THREAD_EXISTS", convene()),
  );
  expect(record).toMatchObject({
    protocol: null,
    question: "Rename it?",
    status: "skipped",
    clearance: "no-go",
    members: [],
    gate: null,
    rounds: 0,
  });
});

test("the record carries the brief, the times and the last hash", async () => {
  const brief = {
    tags: { team: "web" },
    riskTier: "T1",
    action: "Paint it",
    proceedOn: ["Red"],
    metadata: { ticket: 7 },
  };
  const [first, ...rest] = agreed(brief);
  const ledger = await given({ ...first, runId: "run-1", causedBy: "evt_1" }, ...rest, resolve({ correct: true }));
  const events = await ledger.log();
  expect(await ledger.record()).toMatchObject({
    ...brief,
    runId: "run-1",
    convenedAt: events[0].t,
    closedAt: events.at(-2).t,
    head: events.at(-1).hash,
    erased: false,
  });
  expect(events[0].causedBy).toBe("evt_1");
});

test("tokens are summed from every event, and a member's turn without them is unknown", async () => {
  const record = await recordAfter(
    convene({ maxRounds: 1, modelBindings: ["ash", "birch", "cedar", "oak"] }),
    { ...propose("ash", "Red"), tokens: { input: 10, thinking: 3 } },
    { ...propose("birch", "Red"), tokens: { model: "m" } },
    propose("cedar", "Red"),
    { ...skipMember("oak"), tokens: { input: 5, output: 2 } },
    { ...synthesize(), tokens: { output: 1, model: "m" } },
  );
  expect([record.tokensSpent, record.notes]).toEqual([
    { input: 15, output: 3, thinking: 3, unknownTurns: 2 },
    ["chair-is-member"],
  ]);
});

test("cost is summed from every event, and what has no price makes it partial, never free", async () => {
  const priced = (command, usd) => ({ ...command, tokens: { input: 1, output: 1, usd } });
  const costAfter = async (...commands) => (await recordAfter(convene(), ...commands)).cost;
  const halt = { type: "halt", data: { reason: "chair-failed" } };
  expect(await costAfter(priced(propose("ash", "Red"), 0.1), priced(halt, 0.2))).toEqual({ usd: 0.3, partial: false });
  expect(await costAfter(priced(propose("ash", "Red"), 0), propose("birch", "Red"))).toEqual({ usd: 0, partial: true });
  expect(await costAfter(priced(propose("ash", "Red")))).toEqual({ usd: null, partial: true });
});

test("lists are in roster order, whatever order the turns came in", async () => {
  const { history } = await recordAfter(convene(), ...proposals(["Red", "Blue", "Green"]).reverse());
  expect(history.map(({ member }) => member)).toEqual(["ash", "birch", "cedar"]);
});

test("the past is read as it stood after a whole command", async () => {
  const ledger = await given(
    ...deliberation(["Red", "Red"], { tokenBudget: 500, tokensPerTurn: 100, maxRounds: 3 }),
    synthesize(),
  );
  expect(await ledger.record("t", 0)).toMatchObject({ status: "open", events: 2, skipped: [{ scope: "cap" }] });
  expect((await ledger.tasks("t", 0)).map(({ key }) => key)).toEqual(["propose-1-0", "propose-1-1"]);
  await expect(ledger.record("t", 99)).rejects.toMatchObject({ code: "INVALID_INPUT" });
});

test("commitments, hashes and the chain are as published", async () => {
  const sha256 = (...parts) =>
    createHash("sha256")
      .update(Buffer.concat(parts.map((part) => Buffer.from(part))))
      .digest("hex");
  const events = await (
    await given(...agreed({ question: "Größe? 🙂".repeat(5000), tags: { 10: "a", 9: "b" } }))
  ).log();
  for (const [seq, { data, salt, hash, ...record }] of events.entries()) {
    expect(record).toMatchObject({
      v: 1,
      seq,
      prev: events[seq - 1]?.hash ?? null,
      commitment: sha256(Buffer.from(salt, "hex"), canonicalJson(data)),
    });
    expect(hash).toBe(sha256([0], canonicalJson(record)));
  }
  expect(new Set(events.map(({ salt }) => salt)).size).toBe(events.length);
  expect(events.at(-1).facts).toMatchObject({ status: "decided", clearance: "go", gate: { action: "adopt" } });
});

test("a failed attempt of unknown cost makes the total partial", async () => {
  const counted = { ...propose("ash", "Red"), tokens: { input: 1, output: 1 } };
  const timedOut = { type: "skip", data: { ...skipMember("birch").data, call: { partial: true } } };
  expect((await recordAfter(convene(), counted)).tokensPartial).toBe(false);
  expect(await recordAfter(convene(), counted, timedOut)).toMatchObject({
    tokensPartial: true,
    tokensSpent: { unknownTurns: 0 },
  });
});
