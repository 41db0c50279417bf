import { describe, expect, test } from "vitest";
import { eventKindOf } from "../../src/domain/vocabulary.js";
import { headlines } from "../../src/research/study/present/findings.js";
import { drawOf } from "../../src/research/study/statistics.js";
import { saved } from "../import/support.js";
import * as say from "../support/commands.js";
import { toLines } from "../support/files.js";
import { costing, council, erase, figuresOf, ledgerOf, rounded, sendAll, sound, studyOf } from "./support.js";

const [Y, N] = ["yes", "no"];
const colours = { options: ["Red", "Blue", "Green"] };

describe("votes", () => {
  test("a buried minority, a corrected majority and a broken tie are told apart", async () => {
    const figures = await studyOf(
      council(
        [
          [Y, N, N],
          [N, N, N],
        ],
        Y,
      ),
      council(
        [
          [Y, N, N],
          [Y, Y, N],
        ],
        Y,
      ),
      council(
        [
          [Y, N, null],
          [Y, Y, Y],
        ],
        Y,
      ),
      council(
        [
          [Y, Y, Y],
          [Y, Y, null],
        ],
        Y,
      ),
    );
    expect(figures).toMatchObject({
      threads: 4,
      resolved: 4,
      deliberated: 4,
      right: { first: 1, final: 3, fromNoVote: 1, test: { wins: 2, losses: 0, p: 0.5 } },
      noVote: { first: 1, final: 0 },
      flips: { rightToWrong: 1, wrongToRight: 2 },
      correctMinority: { had: 2, lost: 1 },
      unanimity: { born: { threads: 0, right: 0, rate: null }, converted: { threads: 2, right: 1 } },
      gate: { adopt: { threads: 2, right: 1 }, "adopt-flagged": { threads: 2, right: 2 }, escalate: { threads: 0 } },
      baselines: {
        bestMember: 4,
        meanMember: 2,
        best: { model: "ash", councilRight: 3 },
        mean: { test: { method: "paired-t" } },
      },
      members: {
        ash: { alone: { count: 4, of: 4 }, gaveWay: { count: 1, of: 2 }, gaveWayWrongly: { count: 1, of: 1 } },
        cedar: { abstained: 1, alone: { count: 1, of: 4 }, gaveWay: { rate: null } },
      },
    });
  });

  test("a thread that ended sooner keeps its vote and its cost in later rounds", async () => {
    const { byRound, deliberated } = await studyOf(
      costing(10, council([[Y, Y]], Y)),
      costing(
        1,
        council(
          [
            [N, N],
            [Y, N],
            [Y, Y],
          ],
          Y,
        ),
      ),
    );
    expect(deliberated).toBe(1);
    expect(byRound).toMatchObject([
      { round: 1, threads: 2, noVote: 0, accuracy: { count: 1, of: 2 }, tokens: 22 },
      { round: 2, threads: 1, noVote: 1, accuracy: { count: 1, of: 2 }, tokens: 24 },
      { round: 3, threads: 1, noVote: 0, accuracy: { count: 2, of: 2 }, tokens: 26 },
    ]);
  });

  test("a lost seat's answer stands, and one lost before it spoke is not counted as wrong", async () => {
    const figures = await studyOf([
      say.convene({ modelBindings: say.seats.slice(0, 4) }),
      ...say.proposals(["Red", "Red", "Blue"]),
      { ...say.skipMember("dogwood"), tokens: { input: 7 } },
      ...say.critiques(["Red", "Blue"]),
      say.skipMember("cedar"),
      say.synthesize(),
      say.resolve({ answer: "blue" }),
    ]);
    expect(figures).toMatchObject({ right: { first: 0, final: 1 }, tokens: 7, unknownTurns: 5 });
    expect(figures.members.cedar).toMatchObject({ lostSeats: 1, final: { count: 1 }, gaveWay: { of: 0 } });
    expect(figures.members.dogwood).toMatchObject({ lostSeats: 1, alone: null, tokens: 7 });
  });

  test("copies of a model count as their mean, and their interval rests on threads", async () => {
    const modelBindings = say.seats.slice(0, 3).map((id) => ({ id, model: "one" }));
    const { baselines, members } = await studyOf(
      council([[Y, Y, Y]], Y, { modelBindings }),
      council([[N, N, N]], Y, { modelBindings }),
    );
    expect(baselines.bestMember).toBe(1);
    expect(members.one.alone).toMatchObject({ count: 3, of: 6, ci: baselines.best.accuracy.ci });
  });

  test("a model that sat once and was lucky is not the best", async () => {
    const lucky = { modelBindings: ["ash", { id: "birch", model: "lucky" }] };
    const { baselines } = await studyOf(council([[N, Y]], Y, lucky), council([[Y, N]], Y), council([[Y, N]], Y));
    expect(baselines).toMatchObject({ bestMember: 2, best: { model: "ash" } });
  });
});

describe("scores", () => {
  test("they are those of the median probability, held in bounds, with an abstainer at a half", async () => {
    const { logLoss, brier } = await studyOf(
      council(
        [
          [Y, null],
          [N, N],
        ],
        Y,
        {},
        [0.8, 1],
      ),
    );
    expect(logLoss).toMatchObject({
      first: expect.closeTo(-Math.log(0.65), 12),
      final: -Math.log(0.001),
      t: null,
      p: null,
    });
    expect(brier).toMatchObject({ first: expect.closeTo(0.35 ** 2, 12), final: 1 });
  });

  test("they leave out threads with more options or a missing confidence", async () => {
    const others = [council([["Red", "Red"]], "Red", colours), council([[Y, Y]], Y, {}, [null])];
    expect((await studyOf(others[0])).unavailable.logLoss).toMatch(/two options/);
    expect((await studyOf(...others)).unavailable.brier).toMatch(/without a confidence/);
    expect((await studyOf(...others, council([[Y, Y]], Y))).logLoss.threads).toBe(1);
  });

  test("calibration and coverage follow the council's confidence", async () => {
    const { calibration, coverage } = await studyOf(
      council([[Y, Y]], Y, {}, [1]),
      council([[Y, Y]], N, {}, [0.9]),
      council([[Y, Y]], Y, {}, [0.57]),
      council([[Y, N]], Y),
    );
    expect(calibration).toMatchObject({
      answers: 3,
      ece: expect.closeTo((0.9 + 0.43) / 3),
      bins: [{ from: 0.5 }, { answers: 2 }],
    });
    expect(coverage).toMatchObject([
      { confidenceAtLeast: 1, coverage: 0.25, error: 0 },
      { confidenceAtLeast: 0.9, coverage: 0.5, error: 0.5 },
      { confidenceAtLeast: 0.57, coverage: 0.75, error: 1 / 3 },
    ]);
  });
});

describe("outcomes", () => {
  test("with none, counts stand and accuracy is null with the reason", async () => {
    const figures = await studyOf(
      council([
        [Y, Y],
        [Y, Y],
      ]),
    );
    expect(figures).toMatchObject({
      threads: 1,
      resolved: 0,
      right: null,
      baselines: null,
      flips: null,
      logLoss: null,
    });
    expect(figures.gate.adopt).toMatchObject({ threads: 1, right: null });
    expect(figures.unavailable.right).toMatch(/council resolve/);
  });

  test("an empty ledger has one empty group", async () => {
    expect(await studyOf()).toMatchObject({ threads: 0, right: null, members: {} });
  });

  test("the latest counts, however much later it comes", async () => {
    const ledger = await ledgerOf(council([[Y, Y]], N), council([[Y, Y]]));
    await sendAll(ledger, say.inThread("t0", [say.resolve({ answer: Y })]));
    expect(await figuresOf(ledger)).toMatchObject({
      resolved: 1,
      right: { final: 1 },
      gate: { "adopt-flagged": { threads: 2, resolved: 1 } },
    });
  });

  test("with two options, `correct` says as much as the answer", async () => {
    const rounds = [
      [Y, N, N],
      [Y, Y, N],
    ];
    expect(await studyOf(council(rounds, true), council(rounds, false))).toEqual(
      await studyOf(council(rounds, Y), council(rounds, N)),
    );
  });

  test("with more, a wrong decision leaves the other answers ungraded", async () => {
    const figures = await studyOf(
      council(
        [
          ["Red", "Red", "Blue"],
          ["Blue", "Blue", "Blue"],
        ],
        false,
        colours,
      ),
    );
    expect(figures).toMatchObject({
      partlyGraded: 1,
      right: { first: null, final: 0, test: { pairs: 0 } },
      baselines: null,
    });
  });
});

describe("free text", () => {
  const free = (first, second, synthesis, outcome) => [
    say.convene({ options: null }),
    ...say.proposals(first),
    ...second.map(([answer, changedMind], seat) => say.critique(say.seats[seat], answer, { changedMind })),
    say.synthesize(synthesis),
    ...(synthesis.convergence === "majority"
      ? [...say.signOffs(["ash", "birch"]), say.signOff("cedar", { endorse: false })]
      : []),
    say.resolve(outcome),
  ];

  test("equal answers are one, whatever their case", async () => {
    const second = [
      ["Paris", false],
      ["paris", false],
      ["PARIS ", true],
    ];
    expect(await studyOf(free(["Paris", "paris", "Lyon"], second, {}, { answer: "paris" }))).toMatchObject({
      right: { first: 1, final: 1 },
      flips: { wrongToRight: 1 },
      logLoss: null,
    });
  });

  test("rewording, and a majority that the chair declared, are not taken for learning", async () => {
    const second = [
      ["Use a queue.", false],
      ["Queue the work.", false],
      ["Poll.", false],
    ];
    const declared = { convergence: "majority", decision: "Queue.", minorityReport: { raisedBy: ["cedar"] } };
    expect(await studyOf(free(["A queue.", "Queue it.", "Poll."], second, declared, { correct: true }))).toMatchObject({
      right: { first: 1, final: 1 },
      noVote: { first: 0, final: 0 },
      flips: { wrongToRight: 0, rightToWrong: 0 },
    });
  });

  test("taking over a peer's answer is a move, even if the member denies it", async () => {
    const second = [
      ["42", false],
      ["42", false],
      ["42", false],
    ];
    expect(await studyOf(free(["42", "42", "41"], second, {}, { answer: "41" }))).toMatchObject({
      flips: { rightToWrong: 1 },
      correctMinority: { had: 1, lost: 1 },
    });
  });

  test("an outcome that no one gave makes all wrong, and is counted", async () => {
    const second = [
      ["a", false],
      ["a", false],
      ["a", false],
    ];
    expect(await studyOf(free(["a", "a", "a"], second, {}, { answer: "b" }))).toMatchObject({
      right: { final: 0 },
      unmatchedOutcomes: 1,
    });
  });

  test("where agreement was never assessed, `correct` grades the decision alone", async () => {
    const second = [
      ["a", false],
      ["b", false],
      ["c", false],
    ];
    const figures = await studyOf(
      free(["a", "b", "c"], second, { convergence: "unknown", decision: "d" }, { correct: true }),
    );
    expect(figures).toMatchObject({ right: { first: null, final: 1 }, flips: null, baselines: null, partlyGraded: 1 });
  });
});

describe("free text, graded by its decision", () => {
  const sentences = ["It is Paris.", "Paris, surely.", "Lyon, I think."];
  const decided = (decision, outcome, answers = sentences) => [
    say.convene({ options: null, maxRounds: 1 }),
    ...say.proposals(answers),
    say.synthesize({ convergence: "majority", decision, minorityReport: { raisedBy: ["cedar"] } }),
    ...say.signOffs(["ash", "birch"]),
    say.signOff("cedar", { endorse: false }),
    say.resolve(outcome),
    erase,
  ];

  test.each([
    ["Paris", "paris", 1],
    ["**Paris.**", "Paris", 1],
    ["42.0", "42", 1],
    ["1,000", "1000", 1],
    ["-42", "42", 0],
    ["Not Paris", "Paris", 0],
  ])("the decision %j against the truth %j", async (decision, answer, final) => {
    expect(await studyOf(decided(decision, { answer }))).toMatchObject({
      right: { final },
      members: { ash: { alone: { count: final } }, cedar: { alone: { count: 0 } } },
      signOff: { whenCarried: { right: final }, objections: { count: 1, of: 3 } },
    });
  });

  test("members' numbers are read as numbers", async () => {
    const { right, members } = await studyOf(decided("41", { answer: "42" }, ["41", "41.", "42.00"]));
    expect([right.final, members.cedar.alone.count]).toEqual([0, 1]);
  });

  test("resolve can grade members one by one", async () => {
    const outcome = { correct: false, members: { birch: true, ash: false, cedar: true } };
    const { right, members } = await studyOf(decided("Paris", outcome));
    expect([right.final, ...Object.values(members).map(({ alone }) => alone.count)]).toEqual([0, 0, 1, 1]);
    const ledger = await ledgerOf(council([[Y, Y]]));
    const reply = await ledger.send({ threadId: "t0", ...say.resolve({ correct: true, members: { stranger: true } }) });
    expect(reply.error.code).toBe("UNKNOWN_MEMBER");
  });

  test("a thread of rules 1 is graded from its text", async () => {
    const lines = decided("Paris", { answer: "Paris" })
      .filter(({ type }) => type !== "critique" && type !== "erase")
      .map(({ type, actor, data }) => ({
        kind: eventKindOf[type],
        actor,
        data: { ...data, threadId: "t", ledger: { seed: 1 } },
      }));
    const ledger = await ledgerOf();
    await ledger.import(saved(toLines(lines)), { format: "provenance" });
    expect([(await ledger.record("t")).rules, (await figuresOf(ledger)).right.final]).toEqual([1, 1]);
  });
});

test("the same items loaded three times change no test and no interval", async () => {
  const threads = Array.from({ length: 30 }, (_, n) =>
    council(
      [
        [n % 2 ? Y : N, n % 3 ? Y : N, n % 5 ? N : Y],
        [Y, n % 4 ? Y : N, n % 7 ? N : Y],
      ],
      Y,
      { tags: { item: `i${n}` } },
      [0.6 + n / 100, 0.9],
    ),
  );
  const inference = (value) =>
    Object.entries(value ?? {}).flatMap(([name, figure]) =>
      /^(ci|p|t)$/.test(name) ? [figure] : typeof figure === "object" ? inference(figure) : [],
    );
  const [once, thrice] = [await studyOf(...threads), await studyOf(...threads, ...threads, ...threads)];
  expect(thrice).toMatchObject({ threads: 90, items: 30 });
  expect(inference(once).length).toBeGreaterThan(60);
  expect(rounded(inference(thrice))).toEqual(rounded(inference(once)));
});

test("a headline counts items where its test does, and threads elsewhere", async () => {
  const onItem = (item, first) => council([first, [Y, Y, Y]], Y, { tags: { item } });
  const tied = onItem("a", [Y, N, null]);
  const said = async (...threads) => headlines(await studyOf(...threads)).join(" ");
  expect(await said(tied, tied, ...Array(3).fill(onItem("a", [Y, Y, Y])))).toContain(
    "5 of 5 resolved threads (100.0%), against 3 after round 1: a gain of 40.0 points on the 1 item graded both times.",
  );
  expect(await said(tied, tied, onItem("b", [N, N, Y]))).toContain("Of the 3 threads that became right, 2 began");
});

test("prices add up, with a stopped run's, and what is unknown is not free", async () => {
  const priced = (usd) =>
    council([[Y, Y]], Y).map((command) => (command.actor ? { ...command, tokens: { input: 1, usd } } : command));
  const halt = { type: "halt", data: { reason: "chair-failed" }, tokens: { output: 5, usd: 1 } };
  expect(await studyOf(priced(0.25).toSpliced(3, 0, halt))).toMatchObject({
    tokens: 7,
    cost: { usd: 1.5, partial: false },
    members: { ash: { cost: { usd: 0.25 } } },
  });
  expect((await studyOf(priced(0.25), priced(undefined))).cost).toEqual({ usd: 0.5, partial: true });
  expect((await studyOf(priced(undefined))).cost).toMatchObject({ usd: null, partial: true });
});

test("subsets are chosen on one half and reported on the other", async () => {
  // ash is right on the half that chooses, birch on the other, and cedar errs with ash.
  const threads = Array.from({ length: 40 }, (_, n) => {
    const chooses = drawOf(`t${n}`) < 0.5;
    return costing(10, council([chooses ? [Y, N, Y] : [N, Y, N]], Y));
  });
  const { best, suggested, worth, overlap, reportedOn } = (await studyOf(...threads)).subsets;
  expect(suggested).toEqual(["ash"]);
  expect(best).toMatchObject([
    { members: ["ash"], accuracy: { count: 0, of: reportedOn }, cleared: { count: 0 }, tokens: 10, usd: null },
    { members: ["ash", "cedar"], cleared: { rate: 1 }, wrong: { rate: 1 }, tokens: 20 },
    { members: ["ash", "birch", "cedar"], tokens: 30 },
  ]);
  expect(worth).toEqual({ ash: -0.25, birch: 0.5, cedar: -0.25 });
  expect(overlap.map(({ both }) => both.rate)).toEqual([0, 1, 0]);
});

describe("groups", () => {
  const tagged = (tags, answers = [Y, Y]) => council([answers], Y, { tags });

  test("any name can be a tag, a group or a model", async () => {
    const modelBindings = [
      { id: "ash", model: "constructor" },
      { id: "birch", model: "unavailable" },
    ];
    const ledger = await ledgerOf(
      council([[Y, Y]], Y, { tags: { kind: "constructor" }, modelBindings }),
      tagged({ kind: "toString" }),
      tagged({ constructor: "x" }),
      tagged(undefined),
    );
    const { groups } = sound(await ledger.study({ by: "kind" }));
    expect(Object.entries(groups).map(([name, { threads }]) => [name, threads])).toEqual([
      ["(none)", 2],
      ["constructor", 1],
      ["toString", 1],
    ]);
    expect(Object.keys(groups.constructor.members)).toEqual(["constructor", "unavailable"]);
    expect(Object.keys((await ledger.study({ by: "constructor" })).groups)).toEqual(["(none)", "x"]);
    expect((await figuresOf(ledger, { tags: { constructor: "x" } })).threads).toBe(1);
  });

  test("open and skipped threads and forks are left out and counted", async () => {
    const ledger = await ledgerOf(
      council(
        [
          [Y, Y],
          [Y, Y],
        ],
        Y,
      ),
      [say.convene()],
      [say.skipCouncil()],
    );
    const { threadId } = await ledger.fork("t0", { at: 4, replace: { ash: "newer" } });
    await sendAll(ledger, say.inThread(threadId, [say.synthesize()]));
    for (const policy of [undefined, {}]) {
      expect(await ledger.study({ policy })).toMatchObject({
        groups: { all: { threads: 1 } },
        leftOut: { open: 1, skipped: 1, forks: 1 },
      });
      expect(await ledger.study({ policy, forks: true })).toMatchObject({
        groups: { all: { threads: 2 } },
        leftOut: { forks: 0 },
      });
    }
  });

  test("a comparison pairs by item, and gives the ratio of tokens", async () => {
    const run = (arm, item, answer, tokens) => costing(tokens, tagged({ arm, item }, [answer, answer]));
    const ledger = await ledgerOf(
      ...[run("a", "1", Y, 30), run("a", "2", Y, 30), run("a", "only-a", N, 999)],
      ...[run("b", "2", N, 10), run("b", "1", Y, 10), run("c", "1", Y, 10), run("c", "1", N, 50), run("c", "2", N, 30)],
      ...[tagged({ arm: "uncounted", item: "1" }), tagged({ arm: "apart" })],
    );
    const versus = async (other) => sound(await ledger.study({ by: "arm", compare: ["a", other] })).compare;
    expect(await versus("b")).toMatchObject({
      pairs: 2,
      difference: 0.5,
      method: "mcnemar-exact",
      p: 1,
      tokenRatio: 3,
    });
    expect(await versus("c")).toMatchObject({ pairs: 2, difference: 0.75, method: "paired-t", tokenRatio: 1 });
    expect(await versus("uncounted")).toMatchObject({
      tokenRatio: null,
      unavailable: { tokenRatio: expect.stringMatching(/Cost is unknown/) },
    });
    expect(await versus("apart")).toMatchObject({ pairs: 0, difference: null, p: null });
    await expect(versus("constructor")).rejects.toMatchObject({
      code: "INVALID_INPUT",
      message: expect.stringContaining("a, apart, b"),
    });
  });

  test.each([
    null,
    { tag: { a: "b" } },
    { by: "" },
    { tags: { a: 1 } },
    { forks: "yes" },
    { compare: ["a", "b"] },
    { by: "arm", compare: ["a", "a"] },
    { by: "arm", compare: "ab" },
    { policy: { earlystop: true } },
    { policy: { adoptAt: 85 } },
    { policy: { maxRounds: 0 } },
    { policy: null },
  ])("%j is refused", async (options) => {
    await expect((await ledgerOf()).study(options)).rejects.toMatchObject({ code: "INVALID_USAGE" });
  });
});

test("advisors' passes and dispositions, and what became of specialists' fixes, are counted", async () => {
  const advice = [say.conveneAdvisors(), say.report("north"), say.report("south")];
  const { threads, advisor, specialist } = await studyOf(
    [...advice, say.matrix(), say.memo(), say.signOff("north"), say.signOff("south", { endorse: false })],
    [
      ...advice,
      say.matrix(say.claim("c1", ["north", "south"])),
      say.rejoin("north", { c1: "accept" }),
      say.rejoin("south", { c1: "reject" }),
      say.memo(),
    ],
    [
      say.conveneSpecialists(),
      say.review("legal", "needs-work", 2),
      say.review("style", "pass"),
      say.cooperate("style", "legal/1/fix-1"),
      say.foldBack({ applied: ["legal/1/fix-1"], deferred: say.deferring("legal/1/fix-2"), materiallyChanged: false }),
    ],
    [
      say.conveneSpecialists({ coordination: "independent" }),
      say.review("legal", "fail", 1),
      say.review("style", "pass"),
    ],
  );
  expect(threads).toBe(0);
  expect(advisor).toMatchObject({
    threads: 2,
    passes: { 1: 1, 2: 1 },
    converged: { count: 1, of: 2 },
    signOff: { refused: { count: 1, of: 1 }, objections: { count: 1, of: 2 } },
    dispositions: { accept: 1, reject: 1, refine: 0 },
    advisors: { north: { reports: 2, dispositions: { accept: 1, reject: 0 } } },
  });
  expect(specialist).toMatchObject({
    threads: 2,
    gate: { escalate: 2 },
    specialists: {
      legal: { fixes: { raised: 3, applied: 1, deferred: 1, unanswered: 1 }, verdicts: { fail: 1 } },
      style: { reviews: 2, fixesApplied: { rate: null } },
    },
  });
});
