import { describe, expect, test } from "vitest";
import { present } from "../../src/projections/present.js";
import { summaryOf } from "../../src/projections/summary.js";
import {
  convene,
  conveneAdvisors,
  conveneSpecialists,
  cooperate,
  critiques,
  deliberation,
  foldBack,
  matrix,
  memo,
  proposals,
  report,
  review,
  seats,
  signOff,
  signOffs,
  skipMember,
  skipRound,
  synthesize,
  wholeCouncil,
} from "../support/commands.js";
import { given, principal, recordAfter, refused, sentBy } from "../support/decider.js";

const trio = seats.slice(0, 3);
const declared = (brief = {}, chairs = {}) => [
  ...deliberation(["Drop it.", "Do not drop it.", "Keep it."], { options: null, ...brief }),
  synthesize({ decision: "Drop it tonight.", convergence: "unanimous", ...chairs }),
];
const same = (brief = {}) => deliberation(["Keep it.", "keep  it.", "Keep it."], { options: null, ...brief });
const advised = (brief) => [conveneAdvisors(brief), report("north"), report("south"), matrix(), memo()];
const passed = (brief) => [conveneSpecialists(brief), review("legal", "pass"), review("style", "pass")];
const unchanged = foldBack({ artifact: "First text.\r\n" });
const no = (actor) => signOff(actor, { endorse: false, reason: "That is not what I said." });

test.each([
  ["a vote on options", wholeCouncil(), []],
  ["the very answer that all gave", [...same(), synthesize({ decision: "KEEP IT." })], []],
  ["that answer in the chair's words", [...same(), synthesize({ decision: "Drop it." })], trio],
  ["that answer with an action", [...same({ action: "drop" }), synthesize()], trio],
  ["agreement that the chair declares", declared(), trio],
  ["a memo", advised(), ["north", "south"]],
  ["an artifact that all passed", [...passed(), unchanged], []],
  ["that artifact with an action", [...passed({ action: "publish" }), unchanged], ["legal", "style"]],
  ["an artifact that was changed after they passed it", [...passed(), foldBack()], ["legal", "style"]],
  [
    "an artifact that one did not pass",
    [conveneSpecialists(), review("legal", "needs-work"), review("style", "pass"), unchanged],
    ["legal"],
  ],
  [
    "an artifact that only the adversary has seen",
    [...passed({ highStakes: true }), foldBack(), review("opus-adversary", "pass")],
    ["legal", "style"],
  ],
  ["a result that will escalate whatever they say", declared({}, { confidence: 0.2 }), []],
])("who signs off %s", (_, commands, signers) =>
  expect(
    given(...commands)
      .tasks()
      .map(({ type, stage, actor }) => [type, stage, actor]),
  ).toEqual(signers.map((actor) => ["critique", "sign-off", actor])),
);

test("its packet has the text, the action and the member's own turn, and nobody else's word", () => {
  const thread = given(...declared({ action: { tool: "db.drop" } }));
  const task = thread.task("birch");
  expect(task.packet).toMatchObject({
    text: "Drop it tonight.",
    action: { tool: "db.drop" },
    own: { answer: "Do not drop it." },
  });
  expect(task.schema.required).toEqual(["reason", "endorse", "proceed", "confidence"]);
  expect(task.prompt).not.toContain("Keep it.");
  thread.given(refused("INVALID_COMMAND", signOff("ash")), signOff("ash", { proceed: true, reason: "Quince." }));
  expect(thread.task("birch")).toEqual(task);
});

test("it is no round: each signs once, nothing is revised, and the engine closes the thread", () => {
  const thread = given(
    ...declared({ maxRounds: 5 }),
    refused("OUT_OF_TURN", synthesize({ decision: "Other.", convergence: "unanimous" })),
    refused("INVALID_COMMAND", critiques(["Other."])[0]),
    ...signOffs(["cedar", "birch"]),
    refused("OUT_OF_TURN", no("birch")),
  );
  expect(thread.when(signOff("ash")).events).toMatchObject([
    { kind: "council_critique", actor: "ash" },
    { kind: "council_synthesis", actor: "engine", facts: { clearance: "go", gate: { action: "adopt" } } },
  ]);
  expect(thread.record()).toMatchObject({
    rounds: 2,
    clearedDecision: "Drop it tonight.",
    convergence: "unanimous",
    convergenceSource: "signed",
    signOff: trio.map((member) => ({ member, endorse: true, confidence: 0.9, reason: null, proceed: null })),
  });
});

describe("the count", () => {
  test("with one objector is a flagged majority, and its words stand with the dissent", () => {
    const record = recordAfter(...declared(), signOff("ash"), no("birch"), signOff("cedar"));
    expect(record).toMatchObject({
      clearance: "go",
      convergence: "majority",
      gate: { reasons: ["weak-majority", "objection"] },
      minorityReport: {
        raisedBy: ["birch"],
        verbatim: [{ answer: "Do not drop it.", residualDissent: "That is not what I said." }],
      },
    });
  });

  test.each([
    ["two object", [no("birch"), no("cedar")]],
    ["one objects and one is lost", [no("birch"), skipMember("cedar")]],
    ["two are cut off", [skipRound()]],
  ])("goes to a person where %s", (_, rest) =>
    expect(recordAfter(...declared(), signOff("ash"), ...rest)).toMatchObject({
      clearance: "pending",
      convergence: "no-consensus",
      gate: { reasons: expect.arrayContaining(["not-endorsed"]) },
    }),
  );

  test("of specialists must be whole, and people are shown the objector's words", () => {
    const record = recordAfter(
      conveneSpecialists({ specialists: ["legal", "style", "seo"] }),
      review("legal", "fail", 1),
      review("style", "pass"),
      review("seo", "pass"),
      ...["style", "seo"].map((actor) => cooperate(actor, "legal/1/fix-1")),
      foldBack({ artifact: "Fixed, trust me.", applied: ["legal/1/fix-1"] }),
      no("legal"),
      ...signOffs(["style", "seo"]),
    );
    expect([record.gate.reasons, summaryOf(record).dissenters]).toEqual([["not-endorsed"], ["legal"]]);
    expect(present(record)).toContainEqual({
      kind: "quote",
      by: "legal does not endorse",
      text: "That is not what I said.",
    });
  });

  test.each([[0.3], [null]])("takes a sign-off's confidence of %j in place of the earlier one", (confidence) => {
    const cleared = [
      recordAfter(...declared(), ...signOffs(trio, { confidence })),
      recordAfter(...advised(), ...signOffs(["north", "south"], { confidence })),
      recordAfter(...passed(), foldBack(), ...signOffs(["legal", "style"], { confidence })),
    ];
    expect(cleared.map(({ clearance }) => clearance)).toEqual(["pending", "pending", "pending"]);
  });
});

test("a brief that waives it goes to a person, and an import needs none", () => {
  expect(recordAfter(...advised({ signOff: false })).gate).toEqual({ action: "escalate", reasons: ["not-endorsed"] });
  expect(recordAfter(...wholeCouncil(undefined, { signOff: false })).gate.reasons).toEqual(["not-endorsed"]);
  const origin = { kind: "import", format: "table", source: "a.csv", at: null };
  expect(recordAfter(...sentBy({ ...principal, origin }, advised()))).toMatchObject({
    gate: { action: "adopt" },
    clearance: "no-go",
  });
});

describe("missing voices", () => {
  const lose = (members) => members.map((member) => skipMember(member));

  test.each([
    [
      "three of five are lost",
      [
        convene({ modelBindings: seats }),
        ...lose(seats.slice(2)),
        ...proposals(["Red", "Red"]),
        ...critiques(["Red", "Red"]),
      ],
    ],
    [
      "two of five are lost and one dissents",
      [
        convene({ modelBindings: seats }),
        ...lose(seats.slice(3)),
        ...proposals(["Red", "Red", "Blue"]),
        ...critiques(["Red", "Red", "Blue"]),
      ],
    ],
    ["all are lost in round 2", [convene(), ...proposals(["Red", "Red", "Red"]), ...lose(trio)]],
    ["two are skipped after their last turn", [...deliberation(["Red", "Red", "Red"]), ...lose(["ash", "birch"])]],
  ])("are no quorum where %s", (_, commands) => {
    const record = recordAfter(...commands, synthesize({ confidence: 1 }));
    expect([record.clearance, record.gate.reasons[0]]).toEqual(["pending", "no-quorum"]);
    expect(JSON.stringify(present(record))).not.toContain("Unanimous");
  });

  test.each([
    [["gpt-5", "openai/GPT-5:latest", "gemini-3"], ["Red", "Red", "Blue"], ["one-model"]],
    [["gpt-5", "gpt-5", "gemini-3"], ["Red", "Blue", "Red"], ["weak-majority"]],
    [["gpt-5", "gpt-5", "gpt-5"], ["Red", "Red", "Blue"], ["weak-majority"]],
    [["gpt-5", "gpt-4", "gemini-3"], ["Red", "Red", "Blue"], ["weak-majority"]],
  ])("copies of one model share a vote: %j saying %j", (models, answers, reasons) => {
    const modelBindings = trio.map((id, place) => ({ id, model: models[place] }));
    expect(recordAfter(...wholeCouncil(answers, { modelBindings })).gate.reasons).toEqual(reasons);
  });
});
