import { describe, expect, test } from "vitest";
import {
  convene,
  critique,
  critiques,
  deliberation,
  proposals,
  propose,
  skipCouncil,
  skipMember,
  skipRound,
  synthesize,
} from "../support/commands.js";
import { given, recordAfter, refused } from "../support/decider.js";

const owed = (...commands) =>
  given(...commands)
    .tasks()
    .map(({ type, round, actor }) => `${type} ${round} ${actor}`);

describe("who is asked next", () => {
  test("each seat proposes once, and critiques wait for the round's end", () => {
    const early = [
      refused("OUT_OF_TURN", propose("ash", "Red")),
      refused("OUT_OF_TURN", critique("ash", "Red")),
      refused("OUT_OF_TURN", synthesize()),
    ];
    expect(owed(convene(), propose("ash", "Red"), ...early)).toEqual(["propose 1 birch", "propose 1 cedar"]);
  });

  test("the chair follows each critique round", () =>
    expect(owed(...deliberation(["Red", "Red"], { maxRounds: 5 }))).toEqual(["synthesize 2 chair"]));

  test("the chair follows round 1 if it is the only round", () =>
    expect(owed(convene({ maxRounds: 1 }), ...proposals(["Red", "Blue", "Red"]))).toEqual(["synthesize 1 chair"]));

  test("the chair follows round 1 if fewer than two answered", () =>
    expect(owed(convene(), propose("ash", "Red"), skipMember("birch"), skipMember("cedar"))).toEqual([
      "synthesize 1 chair",
    ]));

  test("earlyStop ends a unanimous first round, and costs no flag", () => {
    const brief = convene({ policy: { earlyStop: true } });
    const record = recordAfter(brief, ...proposals(["Red", "Red", "Red"]), synthesize());
    expect(record).toMatchObject({
      rounds: 1,
      gate: { action: "adopt" },
      skipped: [{ scope: "round", reason: "early-stop" }],
    });
    expect(owed(brief, ...proposals(["Red", "Red", null]))).toHaveLength(3);
  });

  test("a synthesis with no majority, or with final false, opens another round while rounds remain", () => {
    const third = ["critique 3 ash", "critique 3 birch"];
    expect(owed(...deliberation(["Red", "Blue"], { maxRounds: 3 }), synthesize({ final: true }))).toEqual(third);
    expect(owed(...deliberation(["Red", "Red"], { maxRounds: 3 }), synthesize({ final: false }))).toEqual(third);
    expect(owed(...deliberation(["Red", "Red"], { maxRounds: 3 }), synthesize())).toEqual([]);
    expect(owed(...deliberation(["Red", "Red"]), synthesize({ final: false }))).toEqual([]);
  });

  test("no further round opens with one member seated, or after a round skip", () => {
    expect(owed(...deliberation(["Red", "Blue"], { maxRounds: 3 }), skipMember("ash"), synthesize())).toEqual([]);
    expect(owed(...deliberation(["Red", "Blue"], { maxRounds: 3 }), skipRound(), synthesize())).toEqual([]);
  });

  test("an interim synthesis decides nothing", () => {
    const record = recordAfter(...deliberation(["Red", "Red"], { maxRounds: 3 }), synthesize({ final: false }));
    expect(record).toMatchObject({
      status: "open",
      decision: null,
      confidence: null,
      gate: null,
      convergence: null,
      closedAt: null,
    });
  });
});

describe("skips", () => {
  test("a skipped member gives no further turn, and what it said stands", () => {
    const record = recordAfter(
      convene(),
      ...proposals(["Red", "Red", "Blue"]),
      skipMember("cedar"),
      refused("OUT_OF_TURN", critique("cedar", "Red")),
      refused("OUT_OF_TURN", skipMember("cedar")),
      ...critiques(["Red", "Red"]),
      synthesize(),
    );
    expect(record.positions.map(({ answer, carried }) => [answer, carried])).toEqual([
      ["Red", false],
      ["Red", false],
      ["Blue", true],
    ]);
    expect(record).toMatchObject({
      minorityReport: { raisedBy: ["cedar"] },
      gate: { reasons: ["weak-majority", "seat-lost"] },
    });
  });

  test("a round skip passes to the chair, once, and loses a seat only if it cut a turn off", () => {
    const cut = recordAfter(
      convene(),
      ...proposals(["Red", "Red", "Red"]),
      ...critiques(["Red", "Red"]),
      skipRound(),
      refused("OUT_OF_TURN", critique("cedar", "Red")),
      refused("OUT_OF_TURN", skipRound()),
      synthesize(),
    );
    expect(cut.gate.reasons).toEqual(["weak-majority", "seat-lost"]);
    expect(recordAfter(...deliberation(["Red", "Red"]), skipRound(), synthesize()).gate.action).toBe("adopt");
  });

  test("a caller cannot pass its own skip off as the engine's", () => {
    expect(
      recordAfter(convene(), ...proposals(["Red", "Red", "Red"]), skipRound("early-stop"), synthesize()).gate.reasons,
    ).toEqual(["no-quorum", "low-confidence"]);
    expect(
      recordAfter(
        convene(),
        skipMember("cedar", "budget"),
        ...proposals(["Red", "Red"]),
        ...critiques(["Red", "Red"]),
        synthesize(),
      ).gate.reasons,
    ).toEqual(["weak-majority", "seat-lost"]);
    given(convene(), refused("INVALID_COMMAND", { type: "skip", data: { scope: "cap", reason: "budget" } }));
  });

  test("a council skip closes the thread and keeps its turns", () => {
    const record = recordAfter(convene(), propose("ash", "Red"), skipCouncil("hard-stop"));
    expect(record).toMatchObject({
      status: "skipped",
      decision: null,
      confidence: null,
      gate: null,
      clearance: "no-go",
      rounds: 1,
      positions: [{ member: "ash" }],
    });
  });

  test.each([[[skipRound()]], [["ash", "birch", "cedar"].map((member) => skipMember(member))]])(
    "with no member turn at all, the engine closes the thread",
    (skips) => {
      const { status, skipped } = recordAfter(convene(), ...skips);
      expect([status, skipped.at(-1)]).toEqual(["skipped", { scope: "council", reason: "no-answers", member: null }]);
    },
  );

  test("a member skip must name a member of the roster", () =>
    given(convene(), refused("UNKNOWN_MEMBER", skipMember("oak")), refused("INVALID_COMMAND", skipMember(undefined))));
});

describe("a member's standing", () => {
  const after = (brief, ...turn) => {
    const thread = given(
      convene(brief),
      ...proposals(["Red", "Red", "Red"], { rationale: "First thoughts.", confidence: 0.8 }),
      critique("ash", ...turn),
      ...critiques(["Red", "Red", "Red"]).slice(1),
    );
    const { answer, confidence, rationale } = thread
      .task("chair")
      .packet.members.find(({ firstTurn, critiques }) => firstTurn && critiques);
    return [answer, confidence, rationale];
  };
  const marked = (more) => ({ critiques: [], ...more });

  test("keeps its confidence and rationale while the option stays, whatever changedMind says", () =>
    expect(after({}, "Red", marked({ changedMind: true }))).toEqual(["Red", 0.8, "First thoughts."]));
  test("loses its confidence to one given as null", () =>
    expect(after({}, "Red", marked({ confidence: null }))).toEqual(["Red", null, "First thoughts."]));
  test("loses them when the option changes", () => expect(after({}, "Blue", marked())).toEqual(["Blue", null, null]));
  test("takes the latest that it gave", () =>
    expect(after({}, "Red", marked({ confidence: 0.5, rationale: "Second." }))).toEqual(["Red", 0.5, "Second."]));
  test("in free text, loses its confidence with any other wording, and its rationale with changedMind", () => {
    expect(after({ options: null }, "Crimson", marked())).toEqual(["Crimson", null, "First thoughts."]);
    expect(after({ options: null }, "Navy", marked({ changedMind: true }))).toEqual(["Navy", null, null]);
  });

  test.each([
    ["", null],
    [" None. ", null],
    ["N/A", null],
    ["n/a.", null],
    [null, null],
    ["None of this is proven.", "None of this is proven."],
  ])("residual dissent %j reads as %j", (residualDissent, expected) => {
    const { positions } = recordAfter(
      convene(),
      ...proposals(["Red", "Red", "Red"]),
      critique("ash", "Red", { residualDissent }),
    );
    expect(positions[0].residualDissent).toBe(expected);
  });

  test("changedMind is true or false, and never a text", () =>
    given(
      convene(),
      ...proposals(["Red", "Red", "Red"]),
      refused("INVALID_COMMAND", critique("ash", "Red", { changedMind: "false" })),
    ));

  test("positions given up are kept, and a unanimity won by them is noted", () => {
    const record = recordAfter(
      convene(),
      ...proposals(["Red", null, "Blue"]),
      ...critiques(["Red", "Red", "Red"], { confidence: 0.9 }),
      synthesize(),
    );
    expect(record).toMatchObject({
      notes: ["converted-unanimity"],
      gate: { action: "adopt" },
      abandoned: [{ member: "cedar", answer: "Blue", rationale: "Why Blue." }],
    });
  });

  test("a position that its author came back to is not given up", () => {
    const record = recordAfter(
      convene({ maxRounds: 3 }),
      ...proposals(["Red", "Red", "Red"]),
      ...critiques(["Red", "Red", "Blue"]),
      synthesize({ final: false }),
      ...critiques(["Red", "Red", "Red"]),
      synthesize(),
    );
    expect(record).toMatchObject({ rounds: 3, abandoned: [], notes: [] });
  });
});
