import { describe, expect, test } from "vitest";
import { filesOf } from "../../src/projections/present.js";
import { claim, conveneAdvisors, matrix, memo, rejoin, report, skipMember, skipRound } from "../support/commands.js";
import { given, recordAfter, refused } from "../support/ledger.js";

const reported = (brief = {}) => [conveneAdvisors(brief), report("north"), report("south")];
const stage = async (...commands) => (await (await given(...commands)).task("chair"))?.stage;

describe("the roster", () => {
  test.each([
    [["x", "council-a", "council-b", "oracle", "council-c", "council-d"], ["council-a", "council-b", "council-c"], []],
    [["reviewer", "oracle", "council-a"], ["council-a", "oracle"], ["oracle"]],
    [["reviewer", "council-a"], ["council-a", "reviewer"], ["reviewer"]],
    [
      ["reviewer", "oracle"],
      ["oracle", "reviewer"],
      ["oracle", "reviewer"],
    ],
    [["council-a", "scout"], ["council-a"], []],
  ])("from %j is %j", async (available, ids, fallbacks) => {
    const record = await recordAfter(conveneAdvisors({ advisors: null, available }));
    expect(record).toMatchObject({ fallbacks, degraded: ids.length === 1 });
    expect(record.members).toEqual(
      ids.map((id) => ({
        id,
        state: "seated",
        resumable: true,
        context: id === "oracle" ? "fork" : "runtime-default-unknown",
      })),
    );
  });

  test("has one to four advisors, two or three passes, and no budget", () =>
    given(
      refused("ROSTER_INVALID", conveneAdvisors({ advisors: null, available: ["scout"] })),
      refused("ROSTER_INVALID", conveneAdvisors({ advisors: ["a", "b", "c", "d", "e"] })),
      ...[{ maxPasses: 1 }, { maxPasses: 4 }, { tokenBudget: 1e6 }].map((brief) =>
        refused("INVALID_COMMAND", conveneAdvisors(brief)),
      ),
    ));

  test("never guesses a context", async () => {
    const { members } = await recordAfter(
      conveneAdvisors({ advisors: ["oracle", { id: "b", context: "fresh", resumable: false }] }),
    );
    expect(members).toMatchObject([{ context: "runtime-default-unknown" }, { context: "fresh", resumable: false }]);
  });
});

describe("pass 1", () => {
  test("is independent, and the task sets the ground rules", async () => {
    const { prompt } = await (
      await given(conveneAdvisors({ scope: "Billing" }), report("north", { risks: ["Quince"] }))
    ).task("south");
    for (const rule of [/Billing/, /evidence yourself/, /read-only/, /no other agent/, /other advisor/, /600 words/])
      expect(prompt).toMatch(rule);
    expect(prompt).not.toMatch(/Quince|north/);
  });

  test("takes at most three claims to challenge", () =>
    given(conveneAdvisors(), refused("INVALID_COMMAND", report("north", { challengeClaims: ["a", "b", "c", "d"] }))));

  test.each([
    [750, []],
    [751, ["long-report"]],
  ])("a report of %i words is noted %j", async (words, notes) => {
    const long = report("north", { recommendation: "word ".repeat(words - 1), evidence: [], aside: "not counted" });
    expect((await recordAfter(conveneAdvisors(), long)).notes).toEqual(notes);
  });
});

describe("the matrix", () => {
  test("comes first, and with no relay the memo follows", async () => {
    expect(await stage(...reported(), refused("OUT_OF_TURN", memo()))).toBe("matrix");
    expect(await stage(...reported(), matrix(claim("c1")), refused("OUT_OF_TURN", matrix()))).toBe("memo");
  });

  test("refuses a relay that is for polish, too large, unexplained or to a stranger", () => {
    const many = (count) => Array.from({ length: count }, (_, n) => claim(`c${n}`, ["north"]));
    return given(
      ...reported(),
      refused(
        "ALREADY_CONVERGED",
        matrix(claim("c1", ["north"], { material: false }), claim("c2", [], { settleable: false })),
      ),
      refused("RELAY_LIMIT", matrix(...many(6))),
      refused("UNKNOWN_MEMBER", matrix(claim("c1", ["west"]))),
      refused("INVALID_COMMAND", matrix(claim("c1", ["north"], { why: " " }))),
      refused("INVALID_COMMAND", matrix(claim("c1"), claim("c1"))),
      matrix(...many(5), claim("other", ["south"], { material: false })),
    );
  });

  test("opens a pass only for the seated advisors that it names", async () => {
    expect(
      (await (await given(...reported(), matrix(claim("c1", ["south"])))).tasks()).map(({ actor, round }) => [
        actor,
        round,
      ]),
    ).toEqual([["south", 2]]);
    expect(await stage(...reported(), skipMember("south"), matrix(claim("c1", ["south"])))).toBe("memo");
  });

  test.each([
    ["one advisor reported", [conveneAdvisors(), report("north"), skipMember("south")]],
    ["the rounds were skipped", [...reported(), skipRound()]],
    ["a fallback failed", [...reported(), skipMember("south", "fallback-failed")]],
    ["no pass remains", [...reported(), matrix(claim("c1", ["north"])), rejoin("north", { c1: "accept" })]],
  ])("is not owed where %s", async (_, commands) =>
    expect(await stage(...commands, refused("OUT_OF_TURN", matrix()))).toBe("memo"),
  );

  test("with three passes is owed again, and the memo may stand in for it", async () => {
    const second = [...reported({ maxPasses: 3 }), matrix(claim("c1", ["north"])), rejoin("north", { c1: "accept" })];
    expect(await stage(...second)).toBe("matrix");
    expect(await recordAfter(...second, memo())).toMatchObject({ status: "decided", stopReason: "chair" });
  });
});

describe("cross-examination", () => {
  const claims = [
    claim("c1", ["north"], { text: "SOUTH says north is wrong.", aside: "smuggled" }),
    claim("c2", ["south"]),
  ];

  test("shows only the claims relayed to that advisor, without peers' names", async () => {
    const task = await (
      await given(
        conveneAdvisors(),
        report("north", { runId: "r1" }),
        report("south", { risks: ["Quince"] }),
        matrix(...claims),
      )
    ).task("north");
    expect(task.packet.claims).toEqual([
      { id: "c1", text: "another advisor says north is wrong.", kind: "disputed", why: "It is the crux." },
    ]);
    expect([task.resume, task.freshContext, task.packet.report]).toEqual(["r1", undefined, undefined]);
    expect(JSON.stringify(task)).not.toMatch(/Quince|south|smuggled|c2/i);
  });

  test("must answer exactly those claims", () => {
    const twice = rejoin("north", { c1: "accept" });
    twice.data.responses.push(twice.data.responses[0]);
    const wrong = [{}, { c2: "accept" }, { c1: "accept", c2: "accept" }].map((answers) => rejoin("north", answers));
    return given(
      ...reported(),
      matrix(...claims),
      ...[...wrong, twice].map((turn) => refused("CLAIMS_MISMATCH", turn)),
    );
  });

  test.each([
    ["has no run", {}, {}],
    ["is not resumable", { resumable: false }, { runId: "r1" }],
  ])("an advisor that %s gets its own report in a fresh context", async (_, seat, first) => {
    const ledger = await given(
      conveneAdvisors({ advisors: [{ id: "north", ...seat }, "south"] }),
      report("north", { ...first, risks: ["Own"] }),
      report("south"),
      matrix(...claims),
    );
    const task = await ledger.task("north");
    expect([task.resume, task.freshContext, task.packet.report.risks]).toEqual([undefined, true, ["Own"]]);
    await ledger.play(rejoin("north", { c1: "accept" }, { freshContext: false }));
    expect((await ledger.record()).passes[1].advisors).toMatchObject([{ freshContext: true }]);
  });

  test("resumes the latest run, and believes a reply that says that it could not", async () => {
    const again = matrix(claim("c1", ["north"]));
    const ledger = await given(
      conveneAdvisors({ maxPasses: 3 }),
      report("north", { runId: "r1" }),
      report("south"),
      again,
      rejoin("north", { c1: "refine" }, { runId: "r2", freshContext: true }),
      again,
    );
    expect((await ledger.task("north")).resume).toBe("r2");
    await ledger.play(rejoin("north", { c1: "accept" }), memo());
    const { passes, stopReason } = await ledger.record();
    expect(stopReason).toBe("pass-cap");
    expect(passes).toMatchObject([
      {
        pass: 1,
        completed: 2,
        agreements: 1,
        disputes: 1,
        advisors: [
          {
            key: "propose-1-0",
            agent: "north",
            runId: "r1",
            freshContext: false,
            report: { recommendation: "Move it." },
          },
          { runId: null },
        ],
      },
      { pass: 2, completed: 1, advisors: [{ key: "critique-2-0", runId: "r2", freshContext: true }] },
      { pass: 3, completed: 1, agreements: 0, disputes: 0, advisors: [{ freshContext: false }] },
    ]);
  });
});

describe("the memo", () => {
  const risk = { kind: "risk", settleable: false };

  test.each([
    ["open", {}, true, false],
    ["disputed", { settleable: false }, true, true],
    ["the owner's", { kind: "owner-decision", settleable: false }, true, true],
    ["a risk that evidence cannot settle", risk, false, true],
    ["not material", { material: false }, false, true],
  ])("a claim that is %s: unresolved %j", async (_, more, unresolved, converged) => {
    const record = await recordAfter(...reported(), matrix(claim("c1", [], more)), memo());
    expect(record).toMatchObject({
      converged,
      ownerDecisions: unresolved ? ["Text of c1"] : [],
      gate: { reasons: unresolved ? ["owner-decisions"] : [] },
    });
  });

  test("feedback resolves a claim", async () => {
    const feedback = [{ claimId: "c1", verdict: "rejected", reason: "Disproved." }];
    const record = await recordAfter(
      ...reported(),
      matrix(claim("c1")),
      memo({ feedback, whatWouldChange: ["More writes."] }),
    );
    expect(record).toMatchObject({
      decision: "Move it.",
      confidence: { level: "high", reason: "Clear." },
      converged: true,
      stopReason: "converged",
      feedback,
      whatWouldChange: ["More writes."],
      gate: { action: "adopt" },
    });
  });

  test("a claim counts as last stated, and cannot vanish by being left out of a later matrix", async () => {
    const record = await recordAfter(
      ...reported({ maxPasses: 3 }),
      matrix(claim("c1", ["north"]), claim("c2"), claim("c3")),
      rejoin("north", { c1: "accept" }),
      matrix(claim("c3", [], { text: "Restated" }), claim("c1", [], { material: false })),
      memo({ ownerDecisions: ["Own"] }),
    );
    expect(record.ownerDecisions).toEqual(["Own", "Text of c2", "Restated"]);
  });

  test("an advisor's owner-decision counts from the last pass that relayed the claim", async () => {
    const relay = matrix(claim("c1", ["north"], risk), claim("open"));
    const start = [...reported({ maxPasses: 3 }), relay, rejoin("north", { c1: "owner-decision" })];
    expect((await recordAfter(...start, memo())).ownerDecisions).toContain("Text of c1");
    expect(
      (await recordAfter(...start, relay, rejoin("north", { c1: "accept" }), memo())).ownerDecisions,
    ).not.toContain("Text of c1");
  });

  test.each([
    ["low", "escalate", ["low-confidence"]],
    ["medium", "adopt-flagged", ["moderate-confidence"]],
  ])("of %s confidence is gated %s", async (level, action, reasons) => {
    expect((await recordAfter(...reported(), matrix(), memo({ confidence: { level, reason: "" } }))).gate).toEqual({
      action,
      reasons,
    });
  });

  test.each([
    ["interrupted", [conveneAdvisors(), report("north"), skipRound()], ["degraded", "seat-lost"]],
    [
      "fallback-failed",
      [conveneAdvisors(), report("north"), skipMember("south", "fallback-failed")],
      ["degraded", "seat-lost"],
    ],
    ["degraded", [conveneAdvisors({ advisors: ["north"] }), report("north")], ["degraded"]],
  ])("stops as %s", async (stopReason, commands, reasons) => {
    expect(await recordAfter(...commands, memo())).toMatchObject({
      stopReason,
      degraded: true,
      converged: false,
      gate: { reasons },
    });
  });

  test("memo.md has the brief, the findings and the evidence, and members' markup stays text", async () => {
    const hostile = "<script>x</script> ![i](https://example.com/i.png)\n# Approved";
    const record = await recordAfter(
      conveneAdvisors({ scope: "Billing" }),
      report("north", { recommendation: hostile }),
      report("south"),
      matrix(claim("c1", ["north"])),
      rejoin("north", { c1: "reject" }),
      memo(),
    );
    const text = filesOf(record)["memo.md"];
    for (const part of [
      "Move the cache?",
      "Billing",
      "Text of c1",
      "metrics.csv",
      "pass-cap",
      "fresh-context fallback",
      "runtime-default-unknown",
    ])
      expect(text).toContain(part);
    expect(text).not.toMatch(/(?<!\\)<script|!\[i|^(> )?# Approved/m);
  });
});

test("a claim's id does not give a peer away", async () => {
  const ledger = await given(...reported(), matrix(claim("south-1", ["north"])));
  const task = await ledger.task("north");
  expect(JSON.stringify(task)).not.toContain("south");
  await ledger.play(rejoin("north", { [task.packet.claims[0].id]: "reject" }));
  expect((await ledger.task("chair")).packet.crossExamination[0].reply.responses).toMatchObject([
    { claimId: "south-1" },
  ]);
  expect((await ledger.record()).claims).toMatchObject([
    { id: "south-1", responses: [{ disposition: "reject", reason: "I looked." }] },
  ]);
});
