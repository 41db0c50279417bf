import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { openLedger } from "../../src/index.js";
import { saved } from "../import/support.js";
import * as say from "../support/commands.js";
import { costing, council, erase, figuresOf, ledgerOf, rounded, sendAll, sound } from "./support.js";

const [Y, N] = ["yes", "no"];
const whatIf = async (policy, ...threads) => figuresOf(await ledgerOf(...threads), { policy });
const closingWith = (data, commands) =>
  commands.with(
    commands.findLastIndex(({ type }) => type === "synthesize"),
    say.synthesize(data),
  );

test("a threshold changes gates, names the threads and writes nothing", async () => {
  const ledger = await ledgerOf(
    council(
      [
        [Y, Y],
        [Y, Y],
      ],
      Y,
    ),
    council(
      [
        [Y, Y],
        [Y, Y],
      ],
      Y,
      {},
      [1, 1],
    ),
  );
  const { head } = await ledger.record("t0");
  expect(await figuresOf(ledger, { policy: { adoptAt: 0.95 } })).toMatchObject({
    changedGate: [{ threadId: "t0", from: "adopt", to: "adopt-flagged" }],
    gate: { adopt: { threads: 1 } },
    recorded: { gate: { adopt: { threads: 2 } } },
    undetermined: 0,
  });
  expect((await ledger.record("t0")).head).toBe(head);
});

test("what the policy leaves out stays as the thread had it", async () => {
  const strict = council(
    [
      [Y, Y],
      [Y, Y],
    ],
    Y,
    { policy: { adoptAt: 0.95 } },
  );
  expect((await whatIf({ earlyStop: true }, strict)).gate["adopt-flagged"].threads).toBe(1);
});

test("an early stop drops the critique, its cost and a seat that was lost in it", async () => {
  const lostLater = costing(
    5,
    council(
      [
        [Y, Y],
        [N, N],
      ],
      Y,
    ),
  ).with(4, say.skipMember("birch"));
  expect(await whatIf({ earlyStop: true }, lostLater)).toMatchObject({
    deliberated: 0,
    tokens: 10,
    right: { final: 1 },
    changedGate: [{ from: "escalate", to: "adopt" }],
    versusRecorded: { wins: 1 },
  });
});

test("a synthesis is kept while it fits, and becomes {} once it does not", async () => {
  const gateUnder = async (data, last) => {
    const { gate } = await whatIf(
      { earlyStop: true },
      closingWith(
        data,
        council(
          [
            [Y, Y],
            [last, last],
          ],
          Y,
        ),
      ),
    );
    return Object.keys(gate).find((action) => gate[action].threads);
  };
  expect(await gateUnder({ decision: Y, confidence: 0.1 }, Y)).toBe("escalate");
  expect(await gateUnder({ decision: N, confidence: 0.1 }, N)).toBe("adopt");
  expect(await gateUnder({ confidence: 0.1 }, N)).toBe("adopt");
});

test("`correct` speaks of the recorded decision, not of the replayed one", async () => {
  const figures = await whatIf(
    { maxRounds: 1 },
    council(
      [
        [N, N, Y],
        [Y, Y, Y],
      ],
      true,
    ),
  );
  expect(figures).toMatchObject({ right: { final: 0 }, recorded: { right: { final: 1 } } });
});

test("a thread that needs turns never written is undetermined and left out", async () => {
  const stopped = council([[Y, Y]], Y, { maxRounds: 2, policy: { earlyStop: true } });
  const figures = await whatIf(
    { earlyStop: false },
    stopped,
    council(
      [
        [Y, Y],
        [Y, Y],
      ],
      Y,
    ),
  );
  expect(figures).toMatchObject({ threads: 1, undetermined: 1, undeterminedThreads: ["t0"], recorded: { threads: 1 } });
});

test("maxRounds never raises a thread's own limit", async () => {
  expect(await whatIf({ maxRounds: 2 }, council([[Y, Y]], Y))).toMatchObject({
    threads: 1,
    undetermined: 0,
    right: { final: 1 },
  });
  expect(
    await whatIf(
      { maxRounds: 3 },
      council(
        [
          [Y, N],
          [Y, N],
        ],
        Y,
      ),
    ),
  ).toMatchObject({ threads: 1, undetermined: 0, changedGate: [] });
});

const worded = (changedMind, confidence = 0.9) => [
  say.convene({ options: null }),
  ...say.proposals(["a", "b", "c"]),
  ...say.critiques(["d", "e", "f"], { changedMind }),
  say.synthesize({ convergence: "unanimous", decision: "g", confidence }),
];
const signed = (commands) => [...commands, ...say.signOffs(say.seats.slice(0, 3))];

test("a chair's judgement of later free text is not applied to answers that were given up", async () => {
  const figures = await whatIf({ maxRounds: 1 }, worded(true, 0.1), worded(false, 0.1));
  expect(figures).toMatchObject({ threads: 1, undeterminedThreads: ["t0"] });
});

test.each([[[]], [[erase]]])("a what-if never invents an endorsement (%#)", async (more) => {
  const threads = [signed(worded(false)), worded(false, 0.1)].map((commands) => [...commands, ...more]);
  // The second was never asked to sign, since it escalated anyway.
  expect(await whatIf({ escalateBelow: 0 }, ...threads)).toMatchObject({
    undeterminedThreads: ["t1"],
    goesAhead: { share: { count: 1, of: 1 } },
    signOff: { refused: { count: 0, of: 1 } },
  });
  // The first signed after a critique that would not have been held.
  expect((await whatIf({ maxRounds: 1 }, ...threads)).undeterminedThreads).toEqual(["t0"]);
});

test("the threads of a format 1 ledger are replayed under their own rules, erased or not", async () => {
  const store = saved(gunzipSync(readFileSync(new URL("../format-1/rich.db.gz", import.meta.url))), "ledger.db");
  const ledger = await openLedger({ store });
  const { threads, gate } = await figuresOf(ledger);
  expect(threads).toBeGreaterThan(10);
  expect(await figuresOf(ledger, { policy: {} })).toMatchObject({ threads, gate, changedGate: [], undetermined: 0 });
  await ledger.close();
});

// Councils of every shape, in which each seat's answers are fixed beforehand so that they can be run under any policy.

const turn = fc.record({
  answer: fc.constantFrom("a", "a", "a", "b", "c", null),
  confidence: fc.constantFrom(0.5, 0.7, 0.9, 0.95, 1, null),
  lost: fc.integer({ min: 0, max: 11 }).map((roll) => roll === 5),
});
const script = fc.record({
  size: fc.integer({ min: 2, max: 5 }),
  turns: fc.array(turn, { minLength: 20, maxLength: 20 }),
  final: fc.boolean(),
  truth: fc.constantFrom("a", "b", undefined),
});
const scripts = await fc.sample(script, { seed: 6, numRuns: 60 });

async function run({ maxRounds = 4, ...policy }) {
  const ledger = await openLedger({ store: ":memory:" });
  async function hold({ size, turns, final, truth }, n) {
    const send = (command) => sendAll(ledger, [{ ...command, threadId: `t${n}` }]);
    await send(say.convene({ options: ["a", "b", "c"], modelBindings: say.seats.slice(0, size), maxRounds, policy }));
    for (;;) {
      const [task] = (await ledger.next(`t${n}`)).tasks;
      if (!task) break;
      const { answer, confidence, lost } = turns[(task.round - 1) * 5 + say.seats.indexOf(task.actor)] ?? {};
      if (task.type === "synthesize") await send(say.synthesize({ final }));
      else if (lost) await send(say.skipMember(task.actor));
      else
        await send({
          ...(task.round === 1 ? say.propose : say.critique)(task.actor, answer, { confidence }),
          tokens: { output: n },
        });
    }
    if (truth) await send(say.resolve({ answer: truth }));
  }
  await Promise.all(scripts.map(hold));
  return ledger;
}

const policies = [
  {},
  { earlyStop: true },
  { maxRounds: 1 },
  { maxRounds: 3, adoptAt: 0.7, strongShare: 0.6, escalateBelow: 0.4 },
];

test("a what-if gives the figures of really running under that policy, before and after erasure", async () => {
  const ledger = await run({});
  const before = await figuresOf(ledger);
  expect(before.byRound).toHaveLength(4);
  const expected = [];
  for (const policy of policies) {
    const real = policy === policies[0] ? ledger : await run(policy);
    expected.push(rounded(await figuresOf(real)));
    if (real !== ledger) await real.close();
  }
  const { subsets, unavailable, ...asRecorded } = rounded(before);
  const check = async () => {
    expect(rounded(await figuresOf(ledger))).toEqual(rounded(before));
    for (const [place, policy] of policies.entries()) {
      const figures = rounded(await figuresOf(ledger, { policy }));
      expect(figures).toMatchObject({ ...expected[place], undetermined: 0, recorded: asRecorded });
    }
  };
  await check();
  await sendAll(
    ledger,
    scripts.map((_, n) => ({ ...erase, threadId: `t${n}` })),
  );
  await check();
  await ledger.close();
});

test("erasure changes no what-if of free text or of a budget", async () => {
  const declared = { convergence: "majority", decision: "a", confidence: 0.8, minorityReport: { raisedBy: ["cedar"] } };
  const free = [
    say.convene({ options: null }),
    ...say.proposals(["a", "b", "c"]),
    ...say.critiques(["a", "d", "c"], { residualDissent: "Cost." }),
    say.synthesize(declared),
    ...say.signOffs(["ash", "birch"]),
    say.signOff("cedar", { endorse: false }),
    say.resolve({ correct: true }),
  ];
  const cut = council(
    [
      [Y, Y],
      [Y, Y],
    ],
    Y,
    { maxRounds: 5, tokenBudget: 500, tokensPerTurn: 100 },
  );
  const policy = { adoptAt: 0.5, strongShare: 0.6 };
  const kept = sound(await whatIf(policy, free, cut));
  expect(kept).toMatchObject({ threads: 2, gate: { "adopt-flagged": { threads: 1 } } });
  expect(await whatIf(policy, [...free, erase], [...cut, erase])).toEqual(kept);
});
