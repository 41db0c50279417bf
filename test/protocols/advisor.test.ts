import { describe, expect, test } from "vitest";
import { filesOf } from "../../src/projections/present.js";
import {
  claim,
  conveneAdvisors,
  matrix,
  memo,
  rejoin,
  report,
  signOffs,
  skipMember,
  skipRound,
} from "../support/commands.js";
import { given, recordAfter, refused } from "../support/decider.js";

const reported = (brief = {}) => [conveneAdvisors(brief), report("north"), report("south")];
const signed = signOffs(["north", "south"]);
const stage = (...commands) => given(...commands).task("chair")?.stage;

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
  ])("from %j is %j", (available, ids, fallbacks) => {
    const record = recordAfter(conveneAdvisors({ advisors: null, available }));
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

  test("never guesses a context", () => {
    const { members } = recordAfter(
      conveneAdvisors({ advisors: ["oracle", { id: "b", context: "fresh", resumable: false }] }),
    );
    expect(members).toMatchObject([{ context: "runtime-default-unknown" }, { context: "fresh", resumable: false }]);
  });
});

describe("pass 1", () => {
  test("is independent, and the task sets the ground rules", () => {
    const { prompt } = given(conveneAdvisors({ scope: "Billing" }), report("north", { risks: ["Quince"] })).task(
      "south",
    );
    for (const rule of [/Billing/, /evidence yourself/, /read-only/, /no other agent/, /other advisor/, /600 words/])
      expect(prompt).toMatch(rule);
    expect(prompt).not.toMatch(/Quince|north/);
  });

  test("takes at most three claims to challenge", () =>
    given(conveneAdvisors(), refused("INVALID_COMMAND", report("north", { challengeClaims: ["a", "b", "c", "d"] }))));

  test.each([
    [750, []],
    [751, ["long-report"]],
  ])("a report of %i words is noted %j", (words, notes) => {
    const long = report("north", { recommendation: "word ".repeat(words - 1), evidence: [], aside: "not counted" });
    expect(recordAfter(conveneAdvisors(), long).notes).toEqual(notes);
  });
});

describe("the matrix", () => {
  test("comes first, and with no relay the memo follows", () => {
    expect(stage(...reported(), refused("OUT_OF_TURN", memo()))).toBe("matrix");
    expect(stage(...reported(), matrix(claim("c1")), refused("OUT_OF_TURN", matrix()))).toBe("memo");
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

  test("opens a pass only for the seated advisors that it names", () => {
    expect(
      given(...reported(), matrix(claim("c1", ["south"])))
        .tasks()
        .map(({ actor, round }) => [actor, round]),
    ).toEqual([["south", 2]]);
    expect(stage(...reported(), skipMember("south"), matrix(claim("c1", ["south"])))).toBe("memo");
  });

  test.each([
    ["one advisor reported", [conveneAdvisors(), report("north"), skipMember("south")]],
    ["the rounds were skipped", [...reported(), skipRound()]],
    ["a fallback failed", [...reported(), skipMember("south", "fallback-failed")]],
    ["no pass remains", [...reported(), matrix(claim("c1", ["north"])), rejoin("north", { c1: "accept" })]],
  ])("is not owed where %s", (_, commands) =>
    expect(stage(...commands, refused("OUT_OF_TURN", matrix()))).toBe("memo"),
  );

  test("with three passes is owed again, and the memo may stand in for it", () => {
    const second = [...reported({ maxPasses: 3 }), matrix(claim("c1", ["north"])), rejoin("north", { c1: "accept" })];
    expect(stage(...second)).toBe("matrix");
    expect(recordAfter(...second, memo())).toMatchObject({ status: "escalated", stopReason: "chair" });
  });
});

describe("cross-examination", () => {
  const claims = [
    claim("c1", ["north"], { text: "SOUTH says north is wrong.", aside: "smuggled" }),
    claim("c2", ["south"]),
  ];

  test("shows only the claims relayed to that advisor, without peers' names", () => {
    const task = given(
      conveneAdvisors(),
      report("north", { runId: "r1" }),
      report("south", { risks: ["Quince"] }),
      matrix(...claims),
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
  ])("an advisor that %s gets its own report in a fresh context", (_, seat, first) => {
    const thread = given(
      conveneAdvisors({ advisors: [{ id: "north", ...seat }, "south"] }),
      report("north", { ...first, risks: ["Own"] }),
      report("south"),
      matrix(...claims),
    );
    const task = thread.task("north");
    expect([task.resume, task.freshContext, task.packet.report.risks]).toEqual([undefined, true, ["Own"]]);
    thread.given(rejoin("north", { c1: "accept" }, { freshContext: false }));
    expect(thread.record().passes[1].advisors).toMatchObject([{ freshContext: true }]);
  });

  test("resumes the latest run, and believes a reply that says that it could not", () => {
    const again = matrix(claim("c1", ["north"]));
    const thread = given(
      conveneAdvisors({ maxPasses: 3 }),
      report("north", { runId: "r1" }),
      report("south"),
      again,
      rejoin("north", { c1: "refine" }, { runId: "r2", freshContext: true }),
      again,
    );
    expect(thread.task("north").resume).toBe("r2");
    thread.given(rejoin("north", { c1: "accept" }), memo());
    const { passes, stopReason } = thread.record();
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
    ["a risk that evidence cannot settle", risk, true, true],
    ["not material", { material: false }, false, true],
  ])("a claim that is %s: unresolved %j", (_, more, unresolved, converged) => {
    const record = recordAfter(...reported(), matrix(claim("c1", [], more)), memo(), ...(unresolved ? [] : signed));
    expect(record).toMatchObject({
      converged,
      ownerDecisions: unresolved ? ["Text of c1"] : [],
      gate: { reasons: unresolved ? ["owner-decisions"] : [] },
    });
  });

  test("feedback resolves a claim", () => {
    const feedback = [{ claimId: "c1", verdict: "rejected", reason: "Disproved." }];
    const record = recordAfter(
      ...reported(),
      matrix(claim("c1")),
      memo({ feedback, whatWouldChange: ["More writes."] }),
      ...signed,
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

  test("a verdict with no reason resolves nothing", () => {
    const feedback = [{ claimId: "c1", verdict: "rejected", reason: " " }];
    expect(recordAfter(...reported(), matrix(claim("c1")), memo({ feedback })).gate.reasons).toEqual([
      "owner-decisions",
    ]);
  });

  test("a claim cannot vanish by being left out of a later matrix, called immaterial or given another text", () => {
    const record = recordAfter(
      ...reported({ maxPasses: 3 }),
      matrix(claim("c1", ["north"]), claim("c2"), claim("c3")),
      rejoin("north", { c1: "accept" }),
      refused("INVALID_COMMAND", matrix(claim("c3", [], { text: "Something harmless" }))),
      matrix(claim("c3"), claim("c1", [], { material: false })),
      memo({ ownerDecisions: ["Own"] }),
    );
    expect(record.ownerDecisions).toEqual(["Own", "Text of c1", "Text of c2", "Text of c3"]);
  });

  test("an advisor's owner-decision stands whatever the memo says, until that advisor withdraws it", () => {
    const settling = memo({ feedback: [{ claimId: "c1", verdict: "rejected", reason: "I think not." }] });
    const relay = matrix(claim("c1", ["north"], risk), claim("open"));
    const start = [...reported({ maxPasses: 3 }), relay, rejoin("north", { c1: "owner-decision" })];
    expect(recordAfter(...start, settling).ownerDecisions).toContain("Text of c1");
    expect(recordAfter(...start, relay, rejoin("north", { c1: "accept" }), settling).ownerDecisions).not.toContain(
      "Text of c1",
    );
  });

  test.each([
    ["low", "escalate", ["low-confidence"]],
    ["medium", "adopt-flagged", ["moderate-confidence"]],
  ])("of %s confidence is gated %s", (level, action, reasons) => {
    expect(
      recordAfter(
        ...reported(),
        matrix(),
        memo({ confidence: { level, reason: "" } }),
        ...(level === "low" ? [] : signed),
      ).gate,
    ).toEqual({
      action,
      reasons,
    });
  });

  test.each([
    ["interrupted", [conveneAdvisors(), report("north"), skipRound()], ["degraded", "no-quorum", "not-endorsed"]],
    [
      "fallback-failed",
      [conveneAdvisors(), report("north"), skipMember("south", "fallback-failed")],
      ["degraded", "no-quorum", "not-endorsed"],
    ],
    ["degraded", [conveneAdvisors({ advisors: ["north"] }), report("north")], ["degraded"]],
  ])("stops as %s", (stopReason, commands, reasons) => {
    expect(recordAfter(...commands, memo())).toMatchObject({
      stopReason,
      degraded: true,
      converged: false,
      gate: { reasons },
    });
  });

  test("memo.md has the brief, the findings and the evidence, and members' markup stays text", () => {
    const hostile = "<script>x</script> ![i](https://example.com/i.png)\n# Approved";
    const record = recordAfter(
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

test("a claim's id does not give a peer away", () => {
  const thread = given(...reported(), matrix(claim("south-1", ["north"])));
  const task = thread.task("north");
  expect(JSON.stringify(task)).not.toContain("south");
  thread.given(rejoin("north", { [task.packet.claims[0].id]: "reject" }));
  expect(thread.task("chair").packet.crossExamination[0].reply.responses).toMatchObject([{ claimId: "south-1" }]);
  expect(thread.record().claims).toMatchObject([
    { id: "south-1", responses: [{ disposition: "reject", reason: "I looked." }] },
  ]);
});
