import { describe, expect, test } from "vitest";
import {
  convene,
  critique,
  critiques,
  deliberation,
  proposals,
  propose,
  seats,
  signOffs,
  skipMember,
  synthesize,
  wholeCouncil,
} from "../support/commands.js";
import { given, recordAfter, refused, threadUnder } from "../support/decider.js";

describe("a counted convergence", () => {
  test.each([
    [["Red", "Red"], "unanimous", "Red", null],
    [["Red", "Blue", "Red"], "majority", "Red", ["birch"]],
    [["Red", "Red", null], "majority", "Red", ["cedar"]],
    [["Red", "Blue"], "split", null, ["ash", "birch"]],
    [["Red", "Red", "Blue", "Blue"], "split", null, seats.slice(0, 4)],
    [["Red", "Blue", null], "split", null, seats.slice(0, 3)],
    [["Red", "Blue", "Green"], "no-consensus", null, seats.slice(0, 3)],
    [["Red", null], "no-consensus", null, ["ash", "birch"]],
    [[null, null], "no-consensus", null, ["ash", "birch"]],
  ])("%j is %s", (answers, convergence, decision, raisedBy) => {
    const record = recordAfter(...wholeCouncil(answers));
    expect(record).toMatchObject({
      convergence,
      decision,
      convergenceSource: "computed",
      minorityReport: raisedBy && { raisedBy },
    });
  });

  test("free text that differs only in case and spacing is counted", () => {
    const record = recordAfter(...wholeCouncil(["Wait a  year", " wait A year"], { options: null }));
    expect(record).toMatchObject({ convergence: "unanimous", convergenceSource: "computed", decision: "Wait a  year" });
  });

  test("one answer of four is no quorum, and never unanimous", () => {
    const skips = seats.slice(1, 4).map((member) => skipMember(member));
    const record = recordAfter(
      convene({ options: null, modelBindings: seats.slice(0, 4) }),
      propose("ash", "Yes"),
      ...skips,
      refused("CONVERGENCE_MISMATCH", synthesize({ convergence: "unanimous" })),
      synthesize(),
    );
    expect([record.decision, record.gate.reasons[0], record.minorityReport.raisedBy]).toEqual([
      null,
      "no-quorum",
      ["ash"],
    ]);
  });

  test("the chair cannot contradict the count", () =>
    given(
      ...deliberation(["Red", "Red", "Blue"]),
      refused("CONVERGENCE_MISMATCH", synthesize({ convergence: "unanimous" })),
      refused("CONVERGENCE_MISMATCH", synthesize({ convergence: "unknown" })),
      refused("CONVERGENCE_MISMATCH", synthesize({ minorityReport: { raisedBy: ["ash"] } })),
      refused("CONVERGENCE_MISMATCH", synthesize({ minorityReport: { raisedBy: ["ash", "cedar"] } })),
      refused("UNKNOWN_MEMBER", synthesize({ minorityReport: { raisedBy: ["oak"] } })),
      refused("DECISION_MISMATCH", synthesize({ decision: "Blue" })),
      refused("DECISION_MISMATCH", synthesize({ decision: "Purple" })),
      synthesize({ decision: " red", convergence: "majority", minorityReport: { raisedBy: ["cedar"] } }),
    ));

  test("a refusal that goes back to the chair names no member", () => {
    const thread = given(...deliberation(["Red", "Red", "Blue"]));
    const { error } = thread.when(synthesize({ minorityReport: { raisedBy: ["ash"] } }));
    expect(error.message).toMatch(/Member [ABC]/);
    expect(error.message).not.toMatch(/birch|cedar/);
  });

  test("the chair never breaks a tie", () => {
    const record = recordAfter(
      ...deliberation(["Red", "Blue"]),
      synthesize({ decision: "Red", confidence: 0.99, minorityReport: { raisedBy: ["birch"] } }),
    );
    expect(record).toMatchObject({
      decision: null,
      status: "escalated",
      minorityReport: { raisedBy: ["ash", "birch"] },
      gate: { reasons: ["split"] },
    });
  });

  test("the dissenters' own words cannot be reworded, nor the counts replaced", () => {
    const forged = { minorityReport: { summary: "Minor.", verbatim: [] }, rounds: 9, tokensSpent: { input: 5 } };
    const thread = given(
      convene(),
      ...proposals(["Red", "Red", "Blue"]),
      ...critiques(["Red", "Red"]),
      critique("cedar", "Blue", { residualDissent: "Red fades." }),
      synthesize(forged),
    );
    expect(thread.record()).toMatchObject({
      rounds: 2,
      tokensSpent: { input: 0 },
      majorityRationale: "Why Red.",
      minorityReport: {
        summary: "Minor.",
        strongestPoint: "Red fades.",
        verbatim: [{ member: "cedar", answer: "Blue", rationale: "Why Blue.", residualDissent: "Red fades." }],
      },
    });
    expect(thread.events.at(-1).data).toEqual(forged);
  });
});

describe("a declared convergence", () => {
  const debate = (answers = ["One", "Two", "Three", "Four"]) => deliberation(answers, { options: null });
  const declare = (convergence, raisedBy, more = {}) =>
    synthesize({
      convergence,
      decision: "Go.",
      minorityReport: raisedBy && { summary: "No.", raisedBy, strongestPoint: "Cost." },
      ...more,
    });

  test("is needed, with a decision under a majority and a minority report short of unanimity", () =>
    given(
      ...debate(),
      refused("INVALID_COMMAND", synthesize()),
      refused("INVALID_COMMAND", declare("unanimous", null, { decision: null })),
      ...["majority", "split", "no-consensus"].flatMap((value) => [
        refused("MINORITY_REPORT_REQUIRED", declare(value)),
        refused("MINORITY_REPORT_REQUIRED", declare(value, [])),
      ]),
      declare("split", ["ash"], { decision: null }),
    ));

  test("must agree with its own list of dissenters", () =>
    given(
      ...debate(),
      refused("CONVERGENCE_MISMATCH", declare("unanimous", ["ash"])),
      refused("CONVERGENCE_MISMATCH", declare("majority", ["ash", "birch"])),
      declare("majority", ["ash", "ash"]),
    ));

  test("cannot count an abstainer as agreeing", () =>
    given(
      ...debate(["One", "Two", "Three", null]),
      refused("CONVERGENCE_MISMATCH", declare("unanimous")),
      refused("CONVERGENCE_MISMATCH", declare("majority", ["ash"])),
      declare("majority", ["dogwood"]),
    ));

  test("takes labels or ids, and the record shows ids in roster order", () => {
    const thread = given(...deliberation(["1", "2", "3", "4", "5"], { options: null, signOff: false }));
    const { label } = thread.task("chair").packet.members.find(({ answer }) => answer === "2");
    thread.given(declare("majority", ["elder", label]));
    expect(thread.record()).toMatchObject({
      convergenceSource: "declared",
      decision: "Go.",
      minorityReport: { raisedBy: ["birch", "elder"] },
    });
  });

  test("unknown closes the thread, keeps its decision and lists no dissenter", () => {
    const record = recordAfter(
      ...deliberation(["One", "Two"], { options: null, maxRounds: 3 }),
      declare("unknown", ["ash"]),
    );
    expect(record).toMatchObject({
      status: "escalated",
      decision: "Go.",
      minorityReport: null,
      confidence: null,
      gate: { reasons: ["not-assessed"] },
    });
  });

  test("flags the residual dissent of a member counted in the majority, which a count does not", () => {
    const turns = (brief) => [
      convene(brief),
      ...proposals(["Red", "Red", "Red"]),
      critique("ash", "Red", { residualDissent: "The cost." }),
      critique("birch", "Red"),
    ];
    expect(
      recordAfter(
        ...turns({ options: null }),
        critique("cedar", "Scarlet"),
        declare("unanimous"),
        ...signOffs(seats.slice(0, 3)),
      ).gate,
    ).toEqual({ action: "adopt-flagged", reasons: ["residual-dissent"] });
    expect(recordAfter(...turns({}), critique("cedar", "Red"), synthesize()).gate.action).toBe("adopt");
  });
});

describe("the gate", () => {
  function closed(held, chairs = {}, policy = {}) {
    const answers = held.map(([answer]) => answer);
    const first = held.map(([answer, confidence], seat) => propose(seats[seat], answer, { confidence }));
    const { gate, confidence } = recordAfter(
      convene({ modelBindings: seats.slice(0, held.length), policy }),
      ...first,
      ...critiques(answers),
      synthesize(chairs),
    );
    return [confidence, gate.action, ...gate.reasons];
  }
  const red = (...confidences) => confidences.map((confidence) => ["Red", confidence]);

  test.each([
    [red(0.85, 0.85), {}, [0.85, "adopt"]],
    [red(0.8, 0.9), {}, [0.85, "adopt"]],
    [red(0.84, 0.84), {}, [0.84, "adopt-flagged", "moderate-confidence"]],
    [red(0.6, 0.6), {}, [0.6, "adopt-flagged", "moderate-confidence"]],
    [red(0.59, 0.59), {}, [0.59, "escalate", "low-confidence"]],
    [red(null, null), { confidence: 0.9 }, [null, "escalate", "unknown-confidence"]],
    [red(0.9, null), {}, [0.45, "escalate", "low-confidence"]],
    [red(0.1, 0.1, null), { confidence: 0.99 }, [0.1, "escalate", "members-unsure"]],
    [red(0.9, 0.9), { final: false }, [0.9, "escalate", "unsettled"]],
    [red(0.5, 0.5), { confidence: 0.95 }, [0.5, "escalate", "members-unsure"]],
    [red(0.9, 0.9), { confidence: 0 }, [0, "escalate", "low-confidence"]],
    [[...red(0.99, 0.9), ["Blue", null]], {}, [0.9, "adopt-flagged", "weak-majority"]],
    [[...red(0.9, 0.9, 0.9), ["Blue", 1]], {}, [0.9, "adopt"]],
  ])("%j with the chair's %j", (held, chairs, expected) => expect(closed(held, chairs)).toEqual(expected));

  test("follows the thread's policy", () => {
    expect(closed([...red(0.7, 0.7), ["Blue", 1]], {}, { adoptAt: 0.7, strongShare: 0.6 })).toEqual([0.7, "adopt"]);
    expect(closed(red(0.9, 0.9), {}, { escalateBelow: 0.95 })).toEqual([0.9, "escalate", "low-confidence"]);
  });
});

test("a chair that puts a unanimous free-text answer in other words is noted", () => {
  const notesWith = (decision) =>
    recordAfter(...deliberation(["No", "no"], { options: null, signOff: false }), synthesize({ decision })).notes;
  expect([notesWith(" NO"), notesWith("Yes")]).toEqual([[], ["chair-reworded"]]);
});

test("equal councils have equal records, which explain any label that their texts use", () => {
  const timeless = ({ convenedAt, closedAt, head, ...record }) => record;
  const records = [1, 2, 3, 4].map((seed) =>
    timeless(
      threadUnder({ seed })
        .given(...wholeCouncil(["Red", "Red", "Blue"]))
        .record(),
    ),
  );
  expect(records).toEqual(records.map(() => records[0]));

  const thread = given(...deliberation(["Red", "Red", "Blue"]));
  const [label] = thread.task("chair").packet.count.dissenters;
  thread.given(synthesize({ minorityReport: { summary: `${label} fears fading.` } }));
  expect(thread.record().labels).toEqual({ [label]: "cedar" });
});
