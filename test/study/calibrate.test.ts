import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseHTML } from "linkedom";
import { describe, expect, test } from "vitest";
import { openLedger } from "../../src/index.js";
import { certify, sequenceOf } from "../../src/research/calibrate/certify.js";
import { drawOf } from "../../src/research/study/statistics.js";
import { saved } from "../import/support.js";
import { quickCli } from "../support/cli.js";
import * as say from "../support/commands.js";
import { testLedger } from "../support/ledger.js";
import { council, erase, figuresOf, ledgerOf, numbered, sendAll, sound } from "./support.js";

const [Y, N] = ["yes", "no"];

/** Scripted councils that are nearly always right when unanimous, and right half of the time when cedar dissents. */
const scripted = (size) =>
  Array.from({ length: size }, (_, n) => {
    const dissent = n % 3 === 0;
    const truth = drawOf(`truth ${n}`) < (dissent ? 0.5 : 0.01) ? N : Y;
    return council([[Y, Y, dissent ? N : Y]], truth, { tags: { topic: n % 2 ? "odd" : "even", item: `i${n}` } }, [
      null,
    ]);
  });

const source = await openLedger({ store: ":memory:" });
await sendAll(source, numbered(scripted(240)));
const result = await source.calibrate({ maxError: 0.1, by: "topic" });
const { gate } = result;
await source.close();
const inFreeText = { ...gate, councils: [{ ...gate.councils[0], freeText: true, bias: 0 }] };

test("it learns whose agreement matters, with no confidences at all", () => {
  expect(sound(result)).toMatchObject({ ok: true, fitted: 80, heldOut: 160, byDefault: { share: { count: 0 } } });
  expect(result.learned.share.rate).toBeGreaterThan(0.55);
  expect(result.learned.wrong.rate).toBeLessThan(0.1);
});

test("threads on one item count once", async () => {
  const twice = await ledgerOf(...scripted(240), ...scripted(240));
  const again = await twice.calibrate({ maxError: 0.1, by: "topic" });
  expect({ ...again.gate, id: gate.id, learnedAt: gate.learnedAt }).toEqual(gate);
});

test("a gate knows each roster with the kinds of answer that it could learn from", async () => {
  const times = (count, answers, truth, brief) => Array(count).fill(council([answers], truth, brief));
  const free = { options: null };
  const ledger = await ledgerOf(
    ...times(50, [Y, Y, Y], Y, free),
    ...times(15, [Y, Y], Y),
    // No gate lets a split through, so these show nothing of three members with options.
    ...times(12, [Y, N, null], Y),
  );
  const learned = (await ledger.calibrate({ maxError: 0.2 })).gate;
  const verdicts = [];
  for (const [answers, brief] of [
    [[Y, Y, Y], free],
    [[Y, Y], {}],
    [[Y, Y, Y], {}],
    [[Y, Y], free],
  ]) {
    const held = await testLedger({ policy: { gate: learned } });
    await held.play(...council([answers], undefined, brief));
    const { clearance, gate, learnedGate } = await held.record();
    verdicts.push([clearance, gate.reasons.includes("uncalibrated"), learnedGate.estimate !== null]);
  }
  const [known, unknown] = [
    ["go", false, true],
    ["pending", true, false],
  ];
  expect(verdicts).toEqual([known, known, unknown, unknown]);
});

test("testing stops at the first failure, and starts where there are outcomes enough", () => {
  const outcomes = (score, count, wrong) => Array.from({ length: count }, (_, n) => ({ score, right: n >= wrong }));
  expect(certify([3], outcomes(3, 44, 0), 0.05)).toBeUndefined();
  expect(certify([3], outcomes(3, 45, 0), 0.05)).toBe(3);
  expect(certify([3, 2, 1], [...outcomes(3, 45, 0), ...outcomes(2, 5, 5), ...outcomes(1, 900, 0)], 0.05)).toBe(3);
  const fitting = [...outcomes(900_000, 5, 0), ...outcomes(500_000, 80, 0), ...outcomes(0, 15, 7)];
  expect(sequenceOf(fitting, 200, 0.05)).toEqual([500_000, 0]);
});

describe("a thread under the gate", () => {
  async function recordOf(commands) {
    const ledger = await testLedger({ policy: { gate, escalateBelow: 0.99 } });
    await ledger.play(...commands);
    return ledger.record();
  }
  const held = (rounds, brief = {}) => council(rounds, undefined, { tags: { topic: "odd" }, ...brief }, [0.1, 0.1]);

  test("goes ahead on its estimate, whatever the configured thresholds", async () => {
    const record = await recordOf(held([[Y, Y, Y]]));
    expect(record).toMatchObject({ clearance: "go", learnedGate: { id: gate.id, maxError: 0.1, passed: true } });
    expect(record.learnedGate.estimate).toBeGreaterThan(0.9);
  });

  test.each([
    ["a dissent that it learned to fear", held([[Y, Y, N]]), "low-estimate"],
    [
      "agreement that a debate made",
      held([
        [Y, Y, N],
        [Y, Y, Y],
      ]),
      "low-estimate",
    ],
    [
      "agreement that a debate broke",
      held([
        [Y, Y, Y],
        [Y, Y, N],
      ]),
      "low-estimate",
    ],
    [
      "other models",
      held([[Y, Y, Y]], { modelBindings: ["ash", "birch", { id: "cedar", model: "new" }] }),
      "uncalibrated",
    ],
    ["free text", held([[Y, Y, Y]], { options: null }), "uncalibrated"],
    ["fewer models", held([[Y, Y]]), "uncalibrated"],
    ["an unseen value of the tag", held([[Y, Y, Y]], { tags: { topic: "constructor" } }), "uncalibrated"],
    ["no value of the tag", held([[Y, Y, Y]], { tags: undefined }), "uncalibrated"],
    ["the brief's own threshold", held([[Y, Y, Y]], { policy: { escalateBelow: 0.5 } }), "low-confidence"],
    ["no quorum", [...held([[Y, Y, Y]]).slice(0, 2), say.skipRound(), say.synthesize()], "no-quorum"],
  ])("escalates for %s", async (_, commands, reason) => {
    expect((await recordOf(commands)).gate).toEqual({ action: "escalate", reasons: expect.arrayContaining([reason]) });
  });

  test("still obeys a tier, a vote against and a sign-off", async () => {
    expect((await recordOf(held([[Y, Y, Y]], { riskTier: "T3" }))).clearance).toBe("pending");
    expect((await recordOf(held([[Y, Y, Y]], { proceedOn: [N] }))).clearance).toBe("no-go");
    const policy = { gate: inFreeText };
    const unsigned = await recordOf(held([[Y, Y, Y]], { options: null, action: "Deploy.", policy }));
    expect(unsigned).toMatchObject({ status: "open", waitingFor: ["ash", "birch", "cedar"] });
  });

  test("weighs a sign-off's confidence in place of the member's earlier one", async () => {
    const wary = Object.fromEntries(Object.keys(gate.models).map((model) => [model, [0, 0, 0, 1000]]));
    const policy = { gate: { ...inFreeText, by: undefined, models: wary, threshold: 250_000 } };
    const asked = council([[Y, Y, Y]], undefined, { options: null, action: "Deploy.", policy });
    const signed = (confidence) =>
      recordOf([...asked, ...say.signOffs(say.seats.slice(0, 3), { proceed: true, confidence })]);
    expect([(await signed(0.9)).clearance, (await signed(0.1)).gate.reasons]).toEqual(["go", ["low-estimate"]]);
  });

  test("a planner cannot bring its own, and a fork with another model is uncalibrated", async () => {
    const ledger = await ledgerOf(held([[Y, Y, Y]], { policy: { gate } }));
    const planned = await (await testLedger()).send(say.convene({ policy: { gate } }), {
      via: "http",
      role: "planner",
    });
    expect(planned.error).toMatchObject({ code: "FORBIDDEN", path: "data.policy.gate" });
    const calibrated = async (options) =>
      (await ledger.record((await ledger.fork("t0", options)).threadId)).learnedGate.calibrated;
    expect([await calibrated({ at: 1 }), await calibrated({ at: 1, replace: { cedar: "new" } })]).toEqual([
      true,
      false,
    ]);
  });
});

test("a gate is named by its path in openLedger and on fork, and its threads replay without the file", async () => {
  const cli = quickCli();
  const file = join(cli.dir, "gate.json");
  writeFileSync(file, JSON.stringify(gate));
  const tags = { topic: "odd" };
  const threads = [{ tags }, { tags, options: null }].map((brief) => council([[Y, Y, Y]], undefined, brief, [0.1]));
  for (const [policy, prefix] of [
    [{ gate: file }, "gated"],
    [undefined, "plain"],
  ]) {
    const ledger = await openLedger({ store: cli.store, policy });
    await sendAll(
      ledger,
      threads.flatMap((commands, n) => say.inThread(`${prefix}${n}`, commands)),
    );
    await ledger.close();
  }
  expect((await cli.record("plain0")).gate.reasons).toEqual(["low-confidence"]);
  await cli.run(["fork", "plain0", "--at", "4", "--as", "forked0", "--policy", '{"gate": "gate.json"}']);
  await cli.run(["fork", "plain1", "--at", "4", "--as", "forked1", "--policy", "gate.json"]);
  rmSync(file);

  const passed = { id: gate.id, calibrated: true, passed: true };
  expect(await cli.record("gated0")).toMatchObject({ clearance: "go", learnedGate: passed });
  // A fork is an experiment, so no gate clears it.
  expect(await cli.record("forked0")).toMatchObject({ status: "decided", clearance: "no-go", learnedGate: passed });
  for (const id of ["gated1", "forked1"])
    expect(await cli.record(id)).toMatchObject({
      gate: { reasons: ["uncalibrated"] },
      learnedGate: { estimate: null },
    });
  expect(await cli.json("replay")).toMatchObject({ ok: true });
  expect((await cli.run(["fork", "plain0", "--policy", '{"gate": "gate.json"}'])).stderr).toContain("as a gate");
  await expect(openLedger({ store: ":memory:", policy: { gate: file } })).rejects.toThrow(/gate.json as a gate/);
});

test("a study says when the promise is broken, erased or not, and its report marks both gates", async () => {
  const under = (truth) => council([[Y, Y, Y]], truth, { tags: { topic: "odd" }, policy: { gate } });
  const ledger = await ledgerOf(...Array.from({ length: 20 }, (_, n) => [...under(n < 2 ? N : Y), erase]));
  const promise = async (policy) => (await figuresOf(ledger, { policy })).learnedGates.promises[gate.id];
  expect(await promise()).toMatchObject({ since: true, wrong: { count: 2, of: 20 }, broken: false });
  await sendAll(
    ledger,
    ["a", "b", "c", "d", "e"].flatMap((id) => say.inThread(id, under(N))),
  );
  expect(await promise()).toMatchObject({ wrong: { count: 7, of: 25 }, p: expect.closeTo(0.009476, 6), broken: true });
  expect(await promise({})).toEqual(await promise());
  const { document } = parseHTML(await ledger.studyReport());
  expect(document.querySelector(".findings").textContent).toContain("The promise is broken");
  expect(document.querySelector("[aria-label^=Error] svg").textContent).toMatch(/Default gate.*Learned gate.*Promise/);
});

test("on the command line it writes a gate only once it can certify one", async () => {
  const cli = quickCli();
  const file = join(cli.dir, "gate.json");
  const calibrate = (...flags) => cli.run(["calibrate", "--max-error", "10%", "--out", file, ...flags]);
  const ledger = await openLedger({ store: cli.store });
  const commands = numbered(scripted(240));
  await sendAll(ledger, commands.splice(0, scripted(20).flat().length));
  expect(await calibrate()).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/needs about \d+ more outcomes/),
  });
  expect(existsSync(file)).toBe(false);

  await sendAll(ledger, commands);
  await ledger.close();
  expect(await calibrate()).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/At most 10%[\s\S]*default gate/),
  });
  writeFileSync(file, `\uFEFF${readFileSync(file, "utf8")}`);
  const { stdout } = await cli.run(["study", "--policy", '{"gate": "gate.json"}']);
  expect(stdout).toMatch(
    /Findings\s+- Under this policy 160 of 240 threads go ahead \(66.7%\), and \d of those are wrong/,
  );
  expect((await calibrate("--out", cli.store)).stderr).toContain("is no gate");
});

test.each([
  [{ maxError: 5 }, /such as 0.05/],
  [{}, /maxError is missing/],
  [{ maxError: 0.1, by: "item" }, /No value of the tag item/],
])("refuses %j", async (options, message) => {
  await expect((await ledgerOf(...scripted(12))).calibrate(options)).rejects.toThrow(message);
});

test("a file that is no gate is refused by name", async () => {
  const policy = { gate: saved('{"format": 2}', "other.json") };
  await expect((await ledgerOf()).study({ policy })).rejects.toThrow(/other.json as a gate/);
});
