import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { LedgerError } from "../../src/domain/errors.js";
import { engineOn } from "../../src/open.js";
import { provenanceLines } from "../../src/projections/exports/provenance.js";
import { fork } from "../../src/research/fork.js";
import * as say from "../support/commands.js";
import { principal } from "../support/ledger.js";
import { lines, researchLedger, saved } from "./support.js";

async function withParent(commands = say.wholeCouncil(), settings = {}) {
  const ledger = await researchLedger(settings);
  await ledger.play(...commands);
  return ledger;
}

test.each([
  ["cross-model", say.wholeCouncil(["Red", "Blue", "Red"]), 3],
  [
    "advisor",
    [say.conveneAdvisors(), say.report("north"), say.report("south"), say.matrix(say.claim("c1", ["north"]))],
    3,
  ],
  ["specialist", [say.conveneSpecialists(), say.review("legal", "needs-work", 1), say.review("style", "pass")], 2],
])("a fork of a %s council owes what its parent owed, and leaves it untouched", async (_, commands, at) => {
  const ledger = await withParent(commands);
  const before = await ledger.log("t");
  expect(await ledger.fork({ at })).toMatchObject({
    threadId: "t-fork-1",
    status: "open",
    copied: at + 1,
    leftOut: [],
  });
  expect((await ledger.record("t-fork-1")).origin).toEqual({
    kind: "fork",
    parent: "t",
    seq: at,
    hash: before[at].hash,
    resumes: at === before.length - 1,
  });
  expect(await ledger.tasks("t-fork-1")).toEqual(await ledger.tasks("t", at));
  expect(await ledger.log("t")).toEqual(before);
  expect((await ledger.fork({ at })).threadId).toBe("t-fork-2");
});

test("keeps the parent's policy, whatever is configured now", async () => {
  const ledger = await withParent(say.wholeCouncil(), { policy: { adoptAt: 0.99 } });
  await fork(await engineOn(ledger.engine, { policy: { earlyStop: true } }), principal, "t", { at: 7, as: "f" });
  expect((await ledger.record("f")).gate).toEqual({ action: "adopt-flagged", reasons: ["moderate-confidence"] });
});

test("a replaced seat names its new model, and its copied turn the old one", async () => {
  const ledger = await withParent(
    say.wholeCouncil(undefined, { modelBindings: ["ash", { id: "birch", model: "gpt-5", family: "gpt" }, "cedar"] }),
  );
  await ledger.fork({ at: 3, as: "f", replace: { birch: "claude-opus", chair: "gemini" } });
  const [convened, , copied] = await ledger.log("f");
  expect(convened.facts.roster[1].model).toBe("claude-opus");
  expect(convened.facts.roster[1].family).not.toBe("gpt");
  expect(convened.data).toMatchObject({ chair: "gemini", modelBindings: [{}, { replaces: "gpt-5" }, {}] });
  expect(copied.tokens).toEqual({ model: "gpt-5" });
  await ledger.fork({ at: 3, as: "g", replace: { birch: "o3" } }, "f");
  expect((await ledger.log("g"))[2].tokens).toEqual({ model: "gpt-5" });
});

test("stops copying where a new policy takes another course", async () => {
  const ledger = await withParent();
  const forked = await ledger.fork({ at: 7, policy: { earlyStop: true } });
  expect(forked).toMatchObject({
    copied: 4,
    waitingFor: ["chair"],
    leftOut: [{ seq: 4 }, { seq: 5 }, { seq: 6 }, { seq: 7 }],
  });
});

describe("no clearance that nobody gave", () => {
  test("a ruling stays with the parent", async () => {
    const ledger = await withParent([
      ...say.wholeCouncil(undefined, { riskTier: "T3" }),
      say.rule("approve"),
      say.resolve({ answer: "Red" }),
    ]);
    expect(await ledger.fork({ at: 9, as: "f" })).toMatchObject({ leftOut: [{ seq: 8, type: "rule" }] });
    expect(await ledger.record("f")).toMatchObject({ clearance: "no-go", ruling: null, outcome: { answer: "Red" } });
  });

  test("a looser policy does not clear what was escalated", async () => {
    const ledger = await withParent([
      ...say.deliberation(["Red", "Red", "Red"], {}, { confidence: 0.4 }),
      say.synthesize(),
      say.rule("reject"),
    ]);
    const forked = await ledger.fork({ at: 8, policy: { escalateBelow: 0 } });
    expect(forked).toMatchObject({ status: "decided", clearance: "no-go" });
  });

  test("imported history clears nothing, through any number of forks", async () => {
    const ledger = await researchLedger();
    await ledger.import(lines("thread,member,answer,confidence", "t,a,x,0.9", "t,b,x,0.9"));
    await ledger.fork({ as: "f" });
    expect(await ledger.fork({ as: "g" }, "f")).toMatchObject({ resumes: false, waitingFor: ["chair"] });
    expect(await ledger.send({ threadId: "g", ...say.synthesize() })).toMatchObject({ clearance: "no-go" });
  });

  const brief = { options: ["yes", "no"], action: "Deploy.", maxRounds: 1 };
  const turns = [say.convene(brief), ...say.proposals(["yes", "yes", "yes"])];
  const halt = { type: "halt", data: { reason: "chair-failed" } };
  const stopped = [...turns, halt, say.skipCouncil("hard-stop")];
  const finish = async (ledger, { threadId }) => (await ledger.send({ threadId, ...say.synthesize() })).clearance;

  test("a stopped council can be taken up, but its action only once", async () => {
    const ledger = await withParent(stopped);
    const first = await ledger.fork({});
    expect(first).toMatchObject({ resumes: true, leftOut: [{ type: "halt" }] });
    expect(await finish(ledger, first)).toBe("go");
    expect(await finish(ledger, await ledger.fork({}))).toBe("no-go");
  });

  test.each([
    ["drops a member's turn", stopped, { at: 2 }],
    ["drops a lost seat", [...turns.slice(0, 3), say.skipMember("cedar"), say.skipCouncil()], { at: 2 }],
    ["has another policy", stopped, { policy: { escalateBelow: 0 } }],
    ["has another chair", stopped, { replace: { chair: "o3" } }],
    ["reopens a closed gate", [...turns, say.synthesize({ confidence: 0.1 })], {}],
  ])("a fork that %s is an experiment", async (_, commands, options) => {
    const ledger = await withParent(commands);
    const forked = await ledger.fork(options);
    if (forked.waitingFor.includes("cedar"))
      await ledger.send({ threadId: forked.threadId, ...say.propose("cedar", "yes") });
    expect([forked.resumes, await finish(ledger, forked)]).toEqual([false, "no-go"]);
  });
});

test("every thread of a format 1 ledger forks under its own rules, and its export imports with the same gates", async () => {
  const store = saved(gunzipSync(readFileSync(new URL("../format-1/rich.db.gz", import.meta.url))), "ledger.db");
  const [ledger, copy] = [await researchLedger({ store }), await researchLedger()];
  const firsts = (await ledger.log()).filter(({ kind, data }) => kind === "council_convened" && data);
  for (const { threadId, facts } of firsts) {
    const was = await ledger.record(threadId);
    const forked = await ledger.fork({ at: was.events - 1 }, threadId);
    expect(await ledger.record(forked.threadId)).toMatchObject({ rules: 1, gate: was.gate, decision: was.decision });
    expect(forked.clearance).not.toBe("go");
    if (facts.origin?.kind === "fork") continue;
    const exported = provenanceLines(await ledger.log(threadId)).join("\n");
    expect((await copy.import(exported, { format: "provenance" })).refused).toEqual([]);
    expect(await copy.record(threadId)).toMatchObject({ rules: 1, gate: was.gate, decision: was.decision });
  }
  expect(firsts.length).toBeGreaterThan(40);
});

test.each([
  [{ at: 8 }, "INVALID_INPUT"],
  [{ at: 3, as: "t" }, "THREAD_EXISTS"],
  [{ at: 3, as: "not valid" }, "INVALID_USAGE"],
  [{ at: 3, replace: { stranger: "o3" } }, "UNKNOWN_MEMBER"],
  [{ at: 7, replace: { ash: "o3" } }, "INVALID_INPUT"],
  [{ at: 3, policy: { adoptat: 1 } }, "INVALID_USAGE"],
])("refuses %j, and writes nothing", async (options, code) => {
  const ledger = await withParent();
  await expect(ledger.fork(options)).rejects.toMatchObject({ code });
  expect(await ledger.log()).toHaveLength(8);
});

test("a fork cut short is finished by making it again, and a whole one is not made twice", async () => {
  const ledger = await withParent();
  const { store } = ledger.engine;
  let left = 2;
  const append = (batch) =>
    left-- > 0 ? store.append(batch) : Promise.reject(new LedgerError("STORE_UNAVAILABLE", "Full."));
  await expect(
    fork(await engineOn({ ...ledger.engine, store: { ...store, append } }, {}), principal, "t", { at: 5 }),
  ).rejects.toThrow("Full.");
  expect((await ledger.fork({ at: 5 })).threadId).toBe("t-fork-1");
  expect(await ledger.log("t-fork-1")).toHaveLength(6);
  await expect(ledger.fork({ at: 5, as: "t-fork-1" })).rejects.toMatchObject({ code: "THREAD_EXISTS" });
});

test("forks made at once each get a thread of their own", async () => {
  const ledger = await withParent();
  const forks = await Promise.all([2, 5].map((at) => ledger.fork({ at })));
  expect(await Promise.all(forks.map(async ({ threadId }) => (await ledger.log(threadId)).length))).toEqual([3, 6]);
});

test("a specialist's seat keeps its lens under another model", async () => {
  const specialists = [{ id: "legal", lens: "Law." }, "style"];
  const ledger = await withParent([say.conveneSpecialists({ specialists }), say.review("legal", "pass")]);
  await ledger.fork({ at: 1, as: "f", replace: { legal: "o3" } });
  expect((await ledger.log("f"))[0].data.specialists[0]).toEqual({
    id: "legal",
    lens: "Law.",
    model: "o3",
    replaces: "legal",
  });
});

test("an erased thread cannot be forked, even at an event before its erasure", async () => {
  const ledger = await withParent([...say.wholeCouncil(), { type: "erase", data: { reason: "privacy" } }]);
  await expect(ledger.fork({ at: 3 })).rejects.toMatchObject({ code: "THREAD_ERASED" });
});

test("with no event named, a fork takes a stopped council up again", async () => {
  const ledger = await withParent([say.convene(), say.propose("ash", "Red"), say.skipCouncil("hard-stop")]);
  expect(await ledger.fork({})).toMatchObject({ status: "open", copied: 2 });
  expect((await ledger.record("t-fork-1")).waitingFor).toEqual(["birch", "cedar"]);
});

test.each([
  ["text", (event) => [{ ...event, text: event.text.replace("Red", "Rod") }]],
  ["record", (event) => [{ ...event, record: event.record.replace("ash", "elm") }]],
  ["chain", () => []],
])("a parent whose %s was changed is not forked", async (_, change) => {
  const ledger = await withParent();
  const readThread = async (id) =>
    (await ledger.engine.store.readThread(id)).flatMap((event) => (event.seq === 1 ? change(event) : [event]));
  await expect(fork({ ...ledger.engine, store: { readThread } }, principal, "t", {})).rejects.toMatchObject({
    code: "STORE_DAMAGED",
  });
  expect(await ledger.engine.store.readThread("t-fork-1")).toEqual([]);
});
