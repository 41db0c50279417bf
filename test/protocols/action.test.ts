import { describe, expect, test } from "vitest";
import { askingOf, countsAgainst } from "../../src/projections/asking.js";
import { present } from "../../src/projections/present.js";
import {
  convene,
  conveneAdvisors,
  conveneSpecialists,
  matrix,
  memo,
  propose,
  redeem,
  report,
  rule,
  seats,
  signOff,
  signOffs,
  skipCouncil,
  skipMember,
  synthesize,
  wholeCouncil,
} from "../support/commands.js";
import {
  after,
  given,
  planner,
  principal,
  recordAfter,
  refused,
  runner,
  sentBy,
  threadUnder,
} from "../support/decider.js";

const DROP = { tool: "db.drop", args: { table: "legacy", cascade: false } };
const DAY = 86_400;
const vote = (answers, brief = {}) =>
  wholeCouncil(answers.split(" "), { options: ["yes", "no"], action: DROP, ...brief });
const yes = (brief) => vote("yes yes yes", brief);
const advised = (brief) => [
  conveneAdvisors({ action: DROP, ...brief }),
  report("north"),
  report("south"),
  matrix(),
  memo(),
];
const clearanceAfter = (...commands) => recordAfter(...commands).clearance;

test("every member and the chair see the action, in every protocol and turn", () => {
  for (const commands of [yes(), advised(), [conveneSpecialists({ action: DROP })]]) {
    const thread = given(...commands);
    const tasks = thread.events.flatMap(({ seq }) => thread.tasks(seq));
    expect(tasks.length).toBeGreaterThan(1);
    for (const { packet, prompt } of tasks) expect([packet.action, prompt.includes('"legacy"')]).toEqual([DROP, true]);
  }
});

test("a prompt does not depend on the order of an action's keys, which a store sorts", () => {
  const [a, b] = [DROP, { args: { cascade: false, table: "legacy" }, tool: "db.drop" }].map(
    (action) => given(yes({ action })[0]).task("ash").prompt,
  );
  expect(a).toBe(b);
});

describe("proceedOn", () => {
  test.each([
    [{ options: ["No.", "Yes"], action: "deploy" }, ["Yes"]],
    [{ options: ["merge", "hold"], action: "merge it", proceedOn: [" MERGE"] }, ["merge"]],
    [{ options: ["merge", "hold", "Block", "no go", "deny"] }, ["merge", "hold"]],
    [{ options: null, action: "deploy" }, null],
  ])("of %j is %j", (brief, expected) => expect(recordAfter(convene(brief)).proceedOn).toEqual(expected));

  test.each([
    { options: ["merge", "hold"], action: "merge it" },
    { options: ["yes", "no"], action: "deploy", proceedOn: ["yes", "no"] },
    { proceedOn: ["Pink"] },
    { options: null, proceedOn: ["yes"] },
    { options: null, action: " " },
    { options: null, action: { ids: [2 ** 60] } },
  ])("%j is refused", (brief) => given(refused("INVALID_COMMAND", convene(brief))));

  test("is shown to the members, since a planner may make no the answer that proceeds", () =>
    expect(given(yes({ proceedOn: ["no"] })[0]).task("ash").packet.proceedOn).toEqual(["no"]));

  test.each([[{}], [{ riskTier: "T4" }], [{ policy: { escalateBelow: 0.95 } }], [{ action: null }]])(
    "any other decision is no-go with %j, and awaits no ruling",
    (brief) =>
      expect(recordAfter(...vote("no no yes", brief))).toMatchObject({
        decision: "no",
        clearance: "no-go",
        awaitingRuling: false,
        votedDown: true,
      }),
  );
});

test.each([
  [[true, true], "go"],
  [[true, false], "pending"],
  [[false, false], "no-go"],
])("advisors who endorse a memo and say proceed %j give %s", ([north, south], clearance) =>
  expect(clearanceAfter(...advised(), signOff("north", { proceed: north }), signOff("south", { proceed: south }))).toBe(
    clearance,
  ),
);

describe("redeeming", () => {
  test("takes exactly the action, in any order of keys, once", () => {
    const record = recordAfter(
      ...yes(),
      ...[
        { tool: "db.drop" },
        { ...DROP, more: 1 },
        { ...DROP, args: { table: "legacy", cascade: 0 } },
        JSON.stringify(DROP),
      ].map((other) => refused("ACTION_MISMATCH", redeem(other))),
      after(5, redeem({ args: { cascade: false, table: "legacy" }, tool: "db.drop" })),
      refused("ALREADY_REDEEMED", redeem(DROP)),
      refused("ALREADY_REDEEMED", rule("reject")),
    );
    expect(record.redeemed).toEqual({ by: "executor", at: "2027-01-01T00:00:05.000Z" });
  });

  test.each([
    ["open", yes().slice(0, 3)],
    ["voted down", vote("no no no")],
    ["awaiting a ruling", yes({ riskTier: "T3" })],
    ["taken back", [...yes(), rule("reject")]],
    ["approved and then taken back", [...yes({ riskTier: "T3" }), rule("approve"), rule("reject")]],
  ])("is refused on a thread that is %s", (_, commands) => given(...commands, refused("NOT_CLEARED", redeem(DROP))));

  test("has a day from the clearance, or the brief's time", () => {
    given(...yes(), refused("CLEARANCE_EXPIRED", after(DAY + 1, redeem(DROP))), after(DAY, redeem(DROP)));
    const approved = [...yes({ riskTier: "T3", validForSeconds: 60 }), after(2 * DAY, rule("approve"))];
    given(
      ...approved,
      refused("CLEARANCE_EXPIRED", after(2 * DAY + 61, redeem(DROP))),
      after(2 * DAY + 60, redeem(DROP)),
    );
  });
});

describe("a ruling", () => {
  test("can override the council's own no, with an option, but not a person's", () => {
    const record = recordAfter(
      ...vote("no no no"),
      refused("OUT_OF_TURN", rule("approve")),
      refused("INVALID_ANSWER", rule("override", { decision: "yse" })),
      rule("override", { decision: "YES" }),
    );
    expect(record).toMatchObject({ clearance: "go", clearedDecision: "yes" });
    given(...yes(), rule("reject"), refused("OUT_OF_TURN", rule("override", { decision: "yes" })));
  });

  test("that overrides with a refusing option is no-go", () =>
    expect(clearanceAfter(...vote("yes no"), rule("override", { decision: "no" }))).toBe("no-go"));

  test("that approves lets the action go ahead, even with no majority", () =>
    expect(recordAfter(...vote("yes no"), rule("approve"))).toMatchObject({ clearance: "go", clearedDecision: "yes" }));

  test("cannot clear an action with a text that may mean the opposite", () =>
    given(
      ...advised({ signOff: false }),
      refused("INVALID_COMMAND", rule("override", { decision: "Keep the table." })),
    ));

  test("lets an action that the members refused go ahead by approval, and not by such a text", () => {
    const refusal = [...advised(), ...signOffs(["north", "south"], { proceed: false })];
    expect(
      clearanceAfter(
        ...refusal,
        refused("INVALID_COMMAND", rule("override", { decision: "Archive it." })),
        rule("approve"),
      ),
    ).toBe("go");
  });

  test("has the brief's time, after which the thread expires as no-go", () => {
    const expire = { type: "expire" };
    const thread = given(...yes({ riskTier: "T3", ruleWithinSeconds: 60 }), refused("OUT_OF_TURN", after(59, expire)));
    expect(thread.record().ruleBy).toBe("2027-01-01T00:01:00.000Z");
    expect(JSON.stringify(present(thread.record(), "2027-01-02"))).toContain("time to rule ran out");
    thread.given(
      refused("CLEARANCE_EXPIRED", after(61, rule("approve"))),
      after(61, expire),
      refused("OUT_OF_TURN", after(62, expire)),
    );
    expect(thread.record()).toMatchObject({ clearance: "no-go", unruled: true, awaitingRuling: false, ruleBy: null });
  });
});

test.each([
  [yes(), 0, /^YES/],
  [yes(), 2 * DAY, /^EXPIRED/],
  [vote("no no no"), 0, /^NO\./],
  [yes({ riskTier: "T3" }), 0, /^NOT YET/],
  [[...yes(), redeem(DROP)], 0, /^ALREADY REDEEMED/],
  [[...yes(), { type: "erase", data: { reason: "privacy" } }], 0, /^NO\./],
])("people are first told whether the action may go ahead (%#)", (commands, seconds, words) => {
  const record = recordAfter(...commands);
  const now = new Date(Date.parse(record.convenedAt) + seconds * 1000).toISOString();
  expect(present(record, now).find(({ kind }) => kind === "fact").text).toMatch(words);
});

describe("who may say what", () => {
  test("a named planner writes only to what it convened, and the record says who sent what", () => {
    const [first, ...rest] = yes({ action: null });
    const thread = given(
      ...sentBy(planner("bot"), [first]),
      ...sentBy(planner("other"), [refused("FORBIDDEN", rest[0]), refused("FORBIDDEN", skipCouncil())]),
      ...sentBy(planner("bot"), rest),
    );
    expect(thread.record()).toMatchObject({ convenedBy: "bot", relayed: true, clearance: "go" });
    expect(new Set(thread.events.map(({ facts }) => facts.by))).toEqual(new Set(["bot"]));
  });

  test("one turn from a planner makes an action self-reported, unless the operator trusts such turns", () => {
    const [first, turn, ...rest] = yes();
    const commands = [...sentBy(planner(), [first, turn]), ...sentBy(runner, rest)];
    expect(recordAfter(...commands).gate.reasons).toEqual(["self-reported"]);
    expect(recordAfter(...sentBy(planner(), [first]), ...sentBy(runner, [turn, ...rest]))).toMatchObject({
      clearance: "go",
      relayed: false,
    });
    expect(
      threadUnder({ settings: { actions: { "db.drop": { relayed: true } } } })
        .given(...commands)
        .record().clearance,
    ).toBe("go");
  });

  test("in a council that is run, only the runner takes or skips a member's turn", () =>
    given(
      convene({ run: true }),
      refused("FORBIDDEN", propose("ash", "Red")),
      refused("FORBIDDEN", skipMember("ash")),
      ...sentBy(runner, [propose("ash", "Red")]),
      skipCouncil(),
    ));

  test("a runner's halt is on the record until the next turn, and takes no turn away", () => {
    const thread = given(...yes().slice(0, -1), {
      type: "halt",
      actor: "chair",
      data: { reason: "chair-failed", detail: "503" },
    });
    expect(thread.record()).toMatchObject({ halted: { reason: "chair-failed", detail: "503" }, waitingFor: ["chair"] });
    expect(thread.given(synthesize()).record()).toMatchObject({ halted: null, clearance: "go" });
  });

  test.each([
    [{ risk_tier: "T4" }, /Did you mean riskTier/],
    [{ tier: "T4" }, /riskTier/],
    [{ proceed_on: ["Red"] }, /proceedOn/],
    [{ ticket: 7 }, /under metadata/],
  ])("a brief with %j is refused, with advice", (brief, advice) =>
    expect(given().when(convene(brief)).error.message).toMatch(advice),
  );

  test("a planner cannot lower the confidence that any council needs", () =>
    given(...sentBy(planner(), [refused("FORBIDDEN", conveneAdvisors({ policy: { escalateBelow: 0 } }))])));
});

describe("the operator's bar", () => {
  const under = (actions) => threadUnder({ settings: { actions } });

  test.each([
    [{ "db.drop": { minTier: "T3" } }, "T0", "T3"],
    [{ "db.drop": { minTier: "T3" } }, "T4", "T4"],
    [{ "db.drop": { relayed: true }, "*": { minTier: "T2" } }, null, "T2"],
    [{ "db.read": { minTier: "T3" } }, null, null],
  ])("%j makes the tier %j into %j", (actions, riskTier, expected) =>
    expect(under(actions).given(yes({ riskTier })[0]).record().riskTier).toBe(expected),
  );

  test("seats exactly its members: no fewer, no more, and none dropped for the budget", () => {
    const members = seats.slice(0, 3);
    const briefs = [
      { modelBindings: seats.slice(0, 2) },
      { modelBindings: seats },
      { tokenBudget: 500, tokensPerTurn: 100 },
    ];
    const thread = under({ "*": { members } }).given(
      ...briefs.map((brief) => refused("ROSTER_INVALID", yes(brief)[0])),
      yes({ modelBindings: null })[0],
    );
    expect(thread.record().waitingFor).toEqual(members);
  });
});

describe("asking again", () => {
  test("goes to a person, with no sign-off paid for", () => {
    for (const commands of [yes(), advised()]) {
      expect(
        threadUnder({ askedAgain: "first" })
          .given(...commands)
          .record(),
      ).toMatchObject({ gate: { reasons: ["asked-again"] }, askedAgain: "first" });
    }
  });

  test.each([
    ["open", yes().slice(0, 1), "undecided"],
    ["awaiting a ruling", yes({ riskTier: "T3" }), "undecided"],
    ["voted down", vote("no no no"), "refused"],
    ["rejected", [...yes(), rule("reject")], "refused"],
    ["stopped after a member spoke", [...vote("no no no").slice(0, 2), skipCouncil()], "refused"],
    ["stopped before anyone spoke", [yes()[0], skipCouncil()], "settled"],
    ["cleared", [...advised(), ...signOffs(["north", "south"], { proceed: true })], "settled"],
  ])("a request that is %s stands as such", (_, commands, standing) =>
    expect(askingOf(given(...commands).events).standing).toBe(standing),
  );

  test("counts against a later one unless it was settled before that began, or is abandoned and resumed by it", () => {
    const later = { ...askingOf(given(after(10, yes()[0])).events), threadId: "later" };
    const counts = (own, ...commands) => countsAgainst(own, askingOf(given(...commands).events));
    expect([9, 11].map((seconds) => counts(later, ...yes().slice(0, -1), after(seconds, synthesize())))).toEqual([
      false,
      true,
    ]);
    const parents = [[...yes().slice(0, 2), skipCouncil()], yes().slice(0, 2), vote("no no no")];
    expect(parents.map((commands) => counts({ ...later, resumes: "t" }, ...commands))).toEqual([false, true, true]);
  });

  test("is not escaped by another case or spacing", () => {
    const [a, b, c] = ["DROP TABLE x", " drop  table\nx", "drop table y"].map(
      (action) => askingOf(given(yes({ action })[0]).events).digest,
    );
    expect([a === b, a === c]).toEqual([true, false]);
  });
});

test.each([
  [true, "go"],
  [false, "no-go"],
  [undefined, "no-go"],
])("a fork with resumes %j closes as %s", (resumes, clearance) => {
  const origin = { kind: "fork", parent: "p", seq: 0, hash: "0".repeat(64), resumes };
  expect(clearanceAfter(...sentBy({ ...principal, origin }, yes()))).toBe(clearance);
});
