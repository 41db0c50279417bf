import { readdirSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { testStandIn } from "../eventstore/support.js";
import { DROP, votesOn } from "../http/support.js";
import * as say from "../support/commands.js";
import { published } from "../support/published.js";
import { testAgent } from "./support.js";

/** Takes every turn as the tools say to, with only what they hand out. `script` gives a task's reply. */
async function chair(agent, brief, script) {
  let reply = await agent.call("send", brief);
  const { threadId } = reply;
  const turns = [];
  while (reply.status === "open") {
    const { tasks } = published("tasks", await agent.call("next", { threadId }));
    expect(reply.owed.map(({ key }) => key)).toEqual(tasks.map(({ key }) => key));
    for (const task of tasks) {
      const { type, actor, key } = task;
      reply = published(
        "reply",
        await agent.call("send", { threadId, type, actor, id: key, task: key, data: script(task).data }),
      );
      expect(reply.error).toBeUndefined();
      turns.push(`${type} ${actor}`);
    }
  }
  const record = published("record", await agent.call("show", { threadId }));
  expect(record).toEqual(await (await agent.ledger()).record(threadId));
  return { record, turns };
}

function twoToOne({ type, actor }) {
  const answer = actor === "cedar" ? "Blue" : "Red";
  return type === "synthesize" ? say.synthesize() : (type === "propose" ? say.propose : say.critique)(actor, answer);
}

test("an agent chairs a cross-model council, and the dissent is kept", async () => {
  const agent = await testAgent();
  const { record, turns } = await chair(agent, say.convene(), twoToOne);
  expect(turns).toHaveLength(7);
  expect(record).toMatchObject({
    status: "decided",
    clearedDecision: "Red",
    minorityReport: { verbatim: [{ member: "cedar", rationale: "Why Blue." }] },
  });
  expect((await (await agent.ledger()).log()).map(({ facts }) => `${facts.via} ${facts.role}`)).toEqual(
    Array(8).fill("mcp planner"),
  );
});

test("an agent chairs an advisor council through a relay", async () => {
  const { record, turns } = await chair(await testAgent(), say.conveneAdvisors(), ({ type, actor, stage, packet }) => {
    if (stage === "sign-off") return say.signOff(actor);
    if (type === "propose") return say.report(actor);
    if (type === "critique") return say.rejoin(actor, { [packet.claims[0].id]: "accept" });
    return stage === "matrix"
      ? say.matrix(say.claim("c1", ["south"]))
      : say.memo({ feedback: [{ claimId: "c1", verdict: "accepted", reason: "Shown." }] });
  });
  expect(turns).toEqual([
    "propose north",
    "propose south",
    "synthesize chair",
    "critique south",
    "synthesize chair",
    "critique north",
    "critique south",
  ]);
  expect(record).toMatchObject({ decision: "Move it.", converged: true, clearance: "go" });
});

test("an agent chairs a specialist council, on EventStoreDB too", async () => {
  const agent = await testAgent({}, (await testStandIn()).url);
  const { record, turns } = await chair(agent, say.conveneSpecialists(), ({ type, actor, stage, packet }) => {
    if (stage === "sign-off") return say.signOff(actor);
    if (type === "propose") return say.review(actor, "needs-work", 1);
    return type === "critique"
      ? say.cooperate(actor, packet.objections[0].id)
      : say.foldBack({ applied: ["legal/1/fix-1", "style/1/fix-1"] });
  });
  expect(turns).toHaveLength(7);
  expect(record).toMatchObject({ artifact: "Second text.", openMustFix: [], clearance: "go" });
});

test("an agent cannot rule, erase or loosen the policy, and sees a person's ruling at once", async () => {
  const agent = await testAgent({ policy: { adoptAt: 0.95 } });
  const ledger = await agent.ledger();
  await agent.play(...say.wholeCouncil(undefined, { riskTier: "T3" }));
  for (const command of [
    say.rule("approve"),
    { ...say.rule("approve"), actor: "principal" },
    { type: "erase", data: { reason: "privacy" } },
    { ...say.convene({ policy: { adoptAt: 0.9 } }), threadId: "lax" },
  ])
    expect((await agent.send(command)).error.code).toBe("FORBIDDEN");
  expect((await agent.send({ ...say.rule("approve"), role: "principal" })).error.code).toBe("INVALID_COMMAND");
  expect(await ledger.log()).toHaveLength(8);
  expect((await agent.call("show", { threadId: "t" })).clearance).toBe("pending");
  await ledger.play(say.rule("approve"));
  expect((await agent.call("show", { threadId: "t" })).clearance).toBe("go");
  expect((await agent.call("show", { threadId: "t", at: 1 })).status).toBe("open");
});

test("an agent's own votes do not clear its action, and after a ruling it redeems it once", async () => {
  const agent = await testAgent();
  const ledger = await agent.ledger();
  const opening = async () =>
    Object.entries(await agent.call("show", { threadId: "t" }))
      .slice(0, 2)
      .flat();
  await agent.play(...votesOn(DROP));
  expect(await ledger.record()).toMatchObject({ relayed: true, gate: { reasons: ["self-reported"] } });
  expect(await opening()).toEqual(["actionVerdict", expect.stringMatching(/^NOT YET/), "action", DROP]);
  expect((await agent.send(say.redeem(DROP))).error.code).toBe("NOT_CLEARED");
  await ledger.play(say.rule("approve"));
  expect((await opening())[1]).toMatch(/^YES/);
  expect(await agent.send(say.redeem(DROP))).toMatchObject({ ok: true, duplicate: false });
  expect((await agent.send(say.redeem(DROP))).error.code).toBe("ALREADY_REDEEMED");
  expect((await opening())[1]).toMatch(/^ALREADY REDEEMED/);
});

test("the operator's bar holds for an agent, and a person can take its go back", async () => {
  const agent = await testAgent({ actions: { "db.drop": { relayed: true } } });
  await agent.play(...votesOn(DROP));
  expect((await agent.call("show", { threadId: "t" })).clearance).toBe("go");
  await (await agent.ledger()).play(say.rule("reject"));
  expect((await agent.send(say.redeem(DROP))).error.code).toBe("NOT_CLEARED");
});

test("a refusal is a tool error in the engine's words, and a repeat is harmless", async () => {
  const agent = await testAgent();
  await agent.play({ ...say.convene(), id: "c" });
  for (const command of [
    say.critique("ash", "Red"),
    { ...say.convene(), riskTier: "T3" },
    { type: "vote" },
    say.convene({ context: "x".repeat(600_000) }),
  ])
    expect((await agent.send(command)).error).toEqual((await (await agent.ledger()).send(command)).error);
  expect(await agent.send({ ...say.convene(), id: "c" })).toMatchObject({ ok: true, duplicate: true });
});

test("while the kill switch is on, no task is handed out", async () => {
  const agent = await testAgent();
  vi.stubEnv("COUNCIL_HARD_STOP", agent.dir);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await agent.send(say.convene())).toMatchObject({ owed: [], hardStop: true });
  expect(await agent.call("next", { threadId: "t", task: "propose-1-0", field: "prompt" })).toEqual({
    threadId: "t",
    status: "open",
    tasks: [],
    hardStop: true,
  });
});

test("starting and reading make no store, and one that is made later is found", async () => {
  const agent = await testAgent();
  expect(await agent.call("list", {})).toEqual({ threads: [] });
  for (const name of ["show", "next", "run"])
    expect((await agent.call(name, { threadId: "t" })).error.code).toBe("THREAD_NOT_FOUND");
  expect(readdirSync(agent.dir)).toEqual([]);
  await (await agent.ledger()).play(say.convene());
  expect((await agent.call("list", { status: null })).threads).toMatchObject([{ threadId: "t", status: "open" }]);
});
