import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fold } from "../../src/domain/thread.js";
import { present } from "../../src/projections/present.js";
import { recordOf } from "../../src/projections/record.js";
import { summaryOf } from "../../src/projections/summary.js";
import { turnRowsOf } from "../../src/projections/turns.js";
import { openTestLedger } from "../support/ledger.js";
import { published } from "../support/published.js";
import { briefs, player, WORDS } from "./random-council.js";

/** A random player cannot know these from the schema. Any other refusal means that a task asked for the wrong thing. */
const JUDGEMENT = /^(CONVERGENCE_MISMATCH|MINORITY_REPORT_REQUIRED|ALREADY_CONVERGED)|data\.decision is missing/;

async function drive(ledger, brief, draw) {
  const play = player(draw);
  const accepted = [[{ ...brief, id: "convene" }, await ledger.send({ ...brief, id: "convene" })]];
  const keys = new Map();
  for (let steps = 0; accepted.at(-1)[1].status === "open"; steps++) {
    expect(steps, "every thread ends").toBeLessThan(400);
    const tasks = await ledger.tasks();
    expect(tasks.length, "an open thread has a task").toBeGreaterThan(0);
    for (const task of tasks) {
      if (task.type === "propose" && task.round === 1 && !task.stage)
        expect(JSON.stringify(task), "round 1 is blind").not.toMatch(WORDS);
      if (task.actor !== "chair")
        expect(task, "a task does not change while it is owed").toEqual(keys.get(task.key) ?? task);
      keys.set(task.key, task);
    }
    const command = play(tasks);
    const reply = await ledger.send(command);
    if (reply.ok) {
      accepted.push([command, reply]);
      expect(
        (await ledger.tasks()).map(({ key }) => key),
        "a key is never used again",
      ).not.toContain(command.task);
    } else if (command.type !== "skip") expect(`${reply.error.code} ${reply.error.message}`).toMatch(JUDGEMENT);
  }
  return accepted;
}

/** Whoever disagreed to the end is in the record, worked out here from the log's own text. */
function expectDissentKept(record, events) {
  if (record.status === "skipped") return;
  if (record.protocol === "cross-model" && record.convergenceSource === "computed" && record.signOff.length === 0) {
    const last = new Map(
      events
        .filter(({ kind }) => /proposal|critique/.test(kind))
        .map(({ actor, data }) => [actor, data.answer ?? data.revisedAnswer ?? null]),
    );
    const outside = [...last].filter(([, answer]) => record.decision === null || answer !== record.decision);
    expect(record.minorityReport?.verbatim.map(({ member, answer }) => [member, answer]).sort() ?? []).toEqual(
      outside.sort(),
    );
  }
  if (record.protocol === "cross-model" && record.signOff.length === 0)
    expect(record.minorityReport === null).toBe(record.convergence === "unanimous");
  if (record.protocol === "panel") {
    const points = events
      .flatMap(({ data }) => data.reviews ?? [])
      .flatMap(({ errors, onlyHere }) => [...errors, ...onlyHere]);
    for (const point of points) expect(JSON.stringify(present(record))).toContain(point);
  }
  const objectors = events.filter(({ data }) => data.endorse === false).map(({ actor }) => actor);
  expect(summaryOf(record).dissenters).toEqual(expect.arrayContaining(objectors));
  if (record.protocol === "advisor") {
    const answered = record.feedback.map(({ claimId }) => claimId);
    const disputes = events
      .flatMap(({ data }) => data.claims ?? [])
      .filter(({ id, material, kind }) => material && kind === "disputed" && !answered.includes(id));
    expect(record.ownerDecisions).toEqual(expect.arrayContaining(disputes.map(({ text }) => text)));
  }
  if (record.protocol === "specialist") {
    const raised = events.filter(({ actor }) => actor !== "opus-adversary").flatMap(({ data }) => data.must_fix ?? []);
    expect(record.openMustFix.length + record.applied.filter((id) => id.includes("fix")).length).toBe(raised.length);
    if (record.openMustFix.length > 0) expect(record.clearance).toBe("pending");
  }
}

function expectStructureWithoutText(record, events) {
  const bare = events.map(({ data, salt, ...event }) => event);
  expect(fold(bare)).toEqual(fold(events));
  expect(JSON.stringify(bare), "facts hold no text").not.toMatch(
    /said-\d|Which colour|Red|Blue|Move the cache|Release note|First text/,
  );
  const shape = ({
    status,
    clearance,
    gate,
    rounds,
    members,
    skipped,
    tokensSpent,
    convergence,
    converged,
    stopReason,
    openMustFix,
    minorityReport,
  }) => ({
    status,
    clearance,
    gate,
    rounds,
    members,
    skipped,
    tokensSpent,
    convergence,
    converged,
    stopReason,
    openMustFix,
    raisedBy: minorityReport?.raisedBy,
  });
  const textless = published("record", JSON.parse(JSON.stringify(recordOf(bare))));
  expect(shape(textless)).toEqual(shape(record));
  expect(JSON.stringify([present(record), present(textless)])).not.toMatch(/undefined|NaN|\[object/);
  expect(turnRowsOf(bare).map(({ seq }) => seq)).toEqual(turnRowsOf(events).map(({ seq }) => seq));
}

test.each(Object.keys(briefs))("random %s councils keep every promise", async (protocol) => {
  const endings = new Set();
  const property = fc.property(
    briefs[protocol],
    fc.noBias(fc.iterator(fc.noBias(fc.nat()), { minLength: Infinity })),
    async (brief, numbers) => {
      const ledger = await openTestLedger();
      const accepted = await drive(ledger, brief, (below) => numbers.next().value % below);
      const [record, events] = [await ledger.record(), await ledger.log()];
      endings.add(record.gate?.action ?? record.status);
      expectDissentKept(record, events);
      expectStructureWithoutText(record, events);
      for (const [command, reply] of accepted)
        expect(await ledger.send(command), "a repeated command adds nothing").toEqual({ ...reply, duplicate: true });
      expect(await ledger.log()).toEqual(events);
      await ledger.audit();
      await ledger.engine.close();
    },
  );
  await fc.assert(property, {
    seed: Number(process.env.COUNCIL_TEST_SEED ?? 2027),
    numRuns: Number(process.env.COUNCIL_TEST_RUNS ?? 120),
    endOnFailure: true,
  });
  expect([...endings]).toEqual(
    expect.arrayContaining(protocol === "panel" ? ["decided", "skipped"] : ["adopt", "escalate", "skipped"]),
  );
});
