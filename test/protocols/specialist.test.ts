import { describe, expect, test } from "vitest";
import {
  conveneSpecialists,
  cooperate,
  deferring,
  foldBack,
  review,
  signOffs,
  skipMember,
  skipRound,
  stance,
} from "../support/commands.js";
import { given, recordAfter, refused, threadUnder } from "../support/decider.js";

const [LEGAL, STYLE, ADVERSARY] = ["legal/1/fix-1", "style/1/fix-1", "opus-adversary"];
const signed = signOffs(["legal", "style"], { confidence: 0.75 });
const suggestions = [{ change: "Shorten it.", impact: "Clearer." }];
const passed = (brief = {}) => [conveneSpecialists(brief), review("legal", "pass"), review("style", "pass")];
/** Legal raises one blocker, and style has answered it. */
const oneBlocker = (brief = {}, verdict = "needs-work") => [
  conveneSpecialists(brief),
  review("legal", verdict, 1),
  review("style", "pass"),
  cooperate("style", LEGAL),
];
const owed = (...commands) =>
  given(...commands)
    .tasks()
    .map(({ type, round, actor }) => `${type} ${round} ${actor}`);
const cooperation = ({ consulted }) => consulted.map((entry) => entry.cooperation);

describe("the roster", () => {
  test.each([
    ["content", null, ["seo", "geo-optimization", "eeat", "brand-guardian"]],
    ["landing-page", null, ["seo", "geo-optimization", "eeat", "brand-guardian"]],
    ["campaign", "marketing-orchestrator", ["seo", "geo-optimization", "eeat"]],
    ["video", "video-director", ["heygen-director", "remotion-designer", "brand-guardian"]],
    ["visual", null, ["remotion-designer", "design-board", "brand-guardian"]],
    ["fact-claim", null, ["source-ingest", "eeat", "brand-guardian"]],
  ])("for %s", (taskType, owner, ids) => {
    const record = recordAfter(conveneSpecialists({ specialists: null, taskType }));
    expect(record).toMatchObject({
      question: "Release note",
      owner,
      notes: [],
      members: ids.map((id) => ({ id, disconfirming: id === ids.at(-1) })),
    });
  });

  test("comes from the built-in table where the configured one is empty", () => {
    threadUnder({ settings: { routing: {} } }).given(conveneSpecialists({ specialists: null, taskType: "video" }));
  });

  test("comes from a configured table in place of the built-in one", () => {
    const thread = threadUnder({
      settings: { routing: { "legal notice": { owner: "counsel", specialists: ["a", "b"] } } },
    });
    const routed = (taskType) => conveneSpecialists({ specialists: null, taskType });
    thread.given(refused("ROSTER_INVALID", routed("content")), routed("legal notice"));
    expect(thread.record()).toMatchObject({ owner: "counsel", members: [{ id: "a" }, { id: "b" }] });
  });

  test.each([
    { specialists: null, taskType: "poem" },
    { specialists: null, taskType: "constructor" },
    { specialists: null },
    { owner: "legal" },
    { specialists: ["legal", ADVERSARY], highStakes: true },
  ])("%j is invalid", (brief) => given(refused("ROSTER_INVALID", conveneSpecialists(brief))));

  test("of one specialist is convened and skipped", () =>
    expect(recordAfter(conveneSpecialists({ specialists: ["legal"], highStakes: true }))).toMatchObject({
      status: "skipped",
      decision: null,
      skipped: [{ scope: "council", reason: "single-domain" }],
    }));

  test("always has a disconfirming lens, whose task asks for the case against", () => {
    const against = (thread) => thread.tasks().map(({ prompt }) => prompt.includes("case against the draft"));
    const assigned = given(conveneSpecialists());
    expect([against(assigned), assigned.record().notes]).toEqual([[false, true], ["disconfirming-assigned"]]);
    const marked = given(
      conveneSpecialists({ specialists: [{ id: "legal", disconfirming: true, lens: "Liability" }, "style"] }),
    );
    expect([against(marked), marked.record().notes, marked.task("legal").packet.lens]).toEqual([
      [true, false],
      [],
      "Liability",
    ]);
  });
});

describe("independent coordination", () => {
  const brief = { coordination: "independent" };

  test("is not for high stakes or strategy", () =>
    given(
      ...[{ highStakes: true }, { strategic: true }].map((more) =>
        refused("INVALID_COMMAND", conveneSpecialists({ ...brief, ...more })),
      ),
    ));

  test("is closed by the engine after the first responses, with every must_fix open", () => {
    const thread = given(conveneSpecialists(brief), review("legal", "needs-work", 1), {
      ...review("style", "pass"),
      id: "last",
    });
    const record = thread.record();
    expect(record).toMatchObject({
      artifact: "First text.",
      openMustFix: [LEGAL],
      gate: { action: "escalate", reasons: ["open-must-fix"] },
    });
    expect(cooperation(record)).toEqual(["waived", "waived"]);
    const { kind, actor, commandId, data } = thread.events.at(-1);
    expect([kind, actor, commandId, data]).toEqual(["council_synthesis", "engine", "last", {}]);
  });

  test("is closed on a skip too", () =>
    expect(recordAfter(conveneSpecialists(brief), review("legal", "pass"), skipRound()).gate.reasons).toEqual([
      "no-quorum",
      "not-endorsed",
    ]));
});

describe("the cooperation gate", () => {
  const both = [
    conveneSpecialists(),
    review("legal", "needs-work", 1),
    review("style", "needs-work", 1, { suggestions }),
  ];

  test("shows each specialist its peers' must_fix items, within round 1", () => {
    expect(given(...both).task("legal")).toMatchObject({
      type: "critique",
      round: 1,
      packet: { objections: [{ id: STYLE, issue: "Fault 1 that style saw" }] },
    });
  });

  test("needs a peer's item: not none, its own, a suggestion or an unknown one", () =>
    given(
      ...both,
      refused("COOPERATION_REQUIRED", { type: "critique", actor: "legal", data: {} }),
      ...[LEGAL, "style/1/suggestion-1", "style/1/fix-2"].map((id) =>
        refused("COOPERATION_REQUIRED", cooperate("legal", id)),
      ),
    ));

  test("is waived where peers raised nothing", () => {
    expect(owed(...oneBlocker().slice(0, 3), refused("OUT_OF_TURN", cooperate("legal", LEGAL)))).toEqual([
      "critique 1 style",
    ]);
    expect(cooperation(recordAfter(...oneBlocker()))).toEqual(["waived", "passed"]);
    expect(cooperation(recordAfter(conveneSpecialists(), review("legal", "pass")))).toEqual([null]);
  });

  test.each([[skipMember("style")], [skipRound()]])(
    "one cut off is rejected: its suggestions are set aside and its blocker stays",
    (skip) => {
      const record = recordAfter(
        ...both,
        cooperate("legal", STYLE),
        skip,
        refused("UNACCOUNTED_ITEMS", foldBack({ applied: [LEGAL] })),
        foldBack({ applied: [LEGAL], deferred: deferring(STYLE), materiallyChanged: false }),
      );
      expect([cooperation(record), record.openMustFix, record.gate.action]).toEqual([
        ["passed", "rejected"],
        [STYLE],
        "escalate",
      ]);
    },
  );
});

describe("the fold-back", () => {
  test("accounts for every item once, and names the one at fault", () => {
    const idea = "style/1/suggestion-1";
    const thread = given(
      conveneSpecialists(),
      review("legal", "needs-work", 1),
      review("style", "pass", 0, { suggestions }),
      cooperate("style", LEGAL, "disagree"),
    );
    const conflicts = [{ id: LEGAL, resolution: "Law first." }];
    for (const [data, id] of [
      [{ applied: [LEGAL], conflicts }, idea],
      [{ applied: [LEGAL, idea, "legal/1/fix-2"], conflicts }, "legal/1/fix-2"],
      [{ applied: [LEGAL, idea], deferred: deferring(idea), conflicts }, idea],
      [{ applied: [LEGAL, idea] }, LEGAL],
      [{ applied: [LEGAL, idea], conflicts: [...conflicts, { id: "nothing", resolution: "?" }] }, "nothing"],
    ]) {
      expect(thread.when(foldBack(data)).error).toMatchObject({
        code: "UNACCOUNTED_ITEMS",
        message: expect.stringContaining(id),
      });
    }
    thread.given(foldBack({ applied: [LEGAL], deferred: deferring(idea), conflicts }), ...signed);
    expect(thread.record()).toMatchObject({
      decision: "ship",
      confidence: 0.75,
      artifact: "Second text.",
      applied: [LEGAL],
      deferred: deferring(idea),
      conflicts,
      openMustFix: [],
      gate: { action: "adopt" },
    });
  });

  test.each(["First text.", "First text.\r\n"])("that returns the draft as %j applies nothing", (artifact) => {
    expect(recordAfter(...oneBlocker(), foldBack({ artifact, applied: [LEGAL] }))).toMatchObject({
      status: "escalated",
      artifact: "First text.",
      applied: [],
      openMustFix: [LEGAL],
      rounds: 1,
    });
  });

  const deferred = foldBack({ deferred: deferring(LEGAL) });

  test("opens round 2 only after a material change, with a must_fix open, no round skip and someone seated", () => {
    expect(owed(...oneBlocker(), deferred)).toEqual(["propose 2 legal", "propose 2 style"]);
    expect(owed(...oneBlocker(), foldBack({ deferred: deferring(LEGAL), materiallyChanged: false }))).toEqual([]);
    expect(owed(...oneBlocker(), skipRound(), deferred)).toEqual([]);
    expect(owed(...oneBlocker(), skipMember("legal"), skipMember("style"), deferred)).toEqual([]);
  });

  test("round 2 reviews the new artifact, cooperates again, and is the last", () => {
    const thread = given(...oneBlocker(), deferred);
    expect(thread.task("style").packet).toMatchObject({
      artifact: "Second text.",
      objections: [{ id: LEGAL }],
    });
    const NEW = "style/2/fix-1";
    thread.given(
      refused("COOPERATION_REQUIRED", review("style", "needs-work", 1)),
      review("style", "needs-work", 1, stance(LEGAL)),
      review("legal", "pass", 0, { confidence: 0.4 }),
      refused("UNACCOUNTED_ITEMS", foldBack({ artifact: "Third text.", applied: [NEW] })),
      foldBack({ artifact: "Third text.", applied: [LEGAL], deferred: deferring(NEW) }),
    );
    const record = thread.record();
    expect(record).toMatchObject({
      status: "escalated",
      rounds: 2,
      confidence: 0.4,
      applied: [LEGAL],
      deferred: deferring(NEW),
      openMustFix: [NEW],
    });
    expect(
      record.consulted.map(({ specialist, round, cooperation }) => `${specialist} ${round} ${cooperation}`),
    ).toEqual(["legal 1 waived", "style 1 passed", "legal 2 waived", "style 2 passed"]);
  });
});

describe("the adversary", () => {
  const brief = { highStakes: true };
  const gateAfter = (...commands) => recordAfter(...commands).gate;
  const notPassed = { action: "escalate", reasons: expect.arrayContaining(["adversary"]) };

  test("has the last seat, sits out the rounds, and then sees the final artifact", () => {
    const thread = given(
      conveneSpecialists(brief),
      refused("OUT_OF_TURN", review(ADVERSARY, "pass")),
      ...passed().slice(1),
      foldBack(),
    );
    expect(thread.tasks()).toMatchObject([{ type: "propose", actor: ADVERSARY, packet: { artifact: "Second text." } }]);
    thread.given(review(ADVERSARY, "pass", 0, { confidence: 0.1 }), ...signed);
    expect(thread.record()).toMatchObject({
      gate: { action: "adopt" },
      rounds: 1,
      confidence: 0.75,
      adversary: { verdict: "pass" },
      consulted: [{}, {}],
      members: [{}, {}, { id: ADVERSARY }],
    });
  });

  test.each([
    [review(ADVERSARY, "needs-work", 1)],
    [review(ADVERSARY, "pass", 1)],
    [skipMember(ADVERSARY)],
    [skipRound()],
  ])("escalates unless it passes", (last) => expect(gateAfter(...passed(brief), foldBack(), last)).toEqual(notPassed));

  test("keeps its turn after an earlier round skip, and loses it with its seat", () => {
    expect(owed(...passed(brief), skipRound(), foldBack())).toEqual([`propose 1 ${ADVERSARY}`]);
    expect(gateAfter(...passed(brief), skipMember(ADVERSARY), foldBack())).toEqual(notPassed);
  });
});

test.each([
  ["escalate", "strategic", [...passed({ strategic: true }), foldBack()]],
  [
    "escalate",
    "specialist-escalated",
    [conveneSpecialists(), review("legal", "pass", 0, { escalate: true }), review("style", "pass"), foldBack()],
  ],
  ["escalate", "failed", [conveneSpecialists(), review("legal", "fail"), review("style", "pass"), foldBack()]],
  ["escalate", "not-endorsed", [...passed({ specialists: ["legal", "style", "seo"] }), skipMember("seo"), foldBack()]],
  [
    "escalate",
    "members-unsure",
    [...passed({ policy: { escalateBelow: 0.8 } }), foldBack({ artifact: "First text." })],
  ],
])("the gate is %s for %s", (action, reason, commands) =>
  expect(recordAfter(...commands).gate).toEqual({ action, reasons: [reason] }),
);

test("under rules 1, a fix that its critic never saw was only flagged", () => {
  const thread = threadUnder({ recorded: { rules: 1 } }).given(
    ...oneBlocker({}, "fail"),
    foldBack({ applied: [LEGAL] }),
  );
  expect(thread.record().gate).toEqual({ action: "adopt-flagged", reasons: ["unreviewed-fix"] });
});

test("going back to the draft reopens every fix that was asked of it", () => {
  const second = "legal/1/fix-2";
  const record = recordAfter(
    conveneSpecialists(),
    review("legal", "needs-work", 2),
    review("style", "pass"),
    cooperate("style", LEGAL),
    foldBack({ applied: [LEGAL], deferred: deferring(second) }),
    skipRound(),
    foldBack({ artifact: "First text.", applied: [second] }),
  );
  expect(record).toMatchObject({
    clearance: "pending",
    applied: [],
    openMustFix: [LEGAL, second],
    notes: expect.arrayContaining(["artifact-unchanged"]),
  });
});

test("a review cannot hold more items than the owner could account for", () =>
  given(conveneSpecialists(), refused("TOO_LARGE", review("legal", "fail", 2000)), review("legal", "fail", 1000)));
