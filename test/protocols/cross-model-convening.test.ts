import { describe, expect, test } from "vitest";
import {
  convene,
  critique,
  critiques,
  proposals,
  propose,
  seats,
  skipMember,
  synthesize,
} from "../support/commands.js";
import { given, recordAfter, refused, threadUnder } from "../support/decider.js";

describe("the roster", () => {
  test.each([
    ["one member", ["ash"]],
    ["no member", undefined],
    ["seventeen members", Array.from({ length: 17 }, (_, n) => `m${n}`)],
    ["an id twice", ["ash", { id: "ash" }]],
    ...["chair", "engine", "principal"].map((id) => [`the reserved id ${id}`, ["ash", id]]),
  ])("with %s is invalid", (_, modelBindings) => given(refused("ROSTER_INVALID", convene({ modelBindings }))));

  test("may have sixteen members, and a thread ten rounds but not eleven", () =>
    given(
      refused("INVALID_COMMAND", convene({ maxRounds: 11 })),
      convene({ modelBindings: Array.from({ length: 16 }, (_, n) => `m${n}`), maxRounds: 10 }),
    ));

  test("keeps its order and fields in the record", () => {
    const { members } = recordAfter(
      convene({ modelBindings: [{ id: "z", model: "gpt-5", family: "mine" }, "a"] }),
      skipMember("a"),
    );
    expect(members).toEqual([
      { id: "z", state: "seated", model: "gpt-5", family: "mine" },
      { id: "a", state: "skipped" },
    ]);
  });

  test.each([
    [["claude-opus-4", "anthropic/claude-haiku"], true],
    [
      [
        { id: "a", model: "gpt-5" },
        { id: "b", model: "o3-mini" },
      ],
      true,
    ],
    [[{ id: "a", family: "Anthropic" }, "claude-3"], true],
    [
      [
        { id: "a", family: "acme" },
        { id: "b", family: "acme" },
      ],
      true,
    ],
    [["mystery#1", "mystery#2"], true],
    [["qwen2.5", "Qwen3-8B"], true],
    [["openai/gpt-5", "openai/llama-3"], false],
    [["member-1", "member-2"], false],
    [[{ id: "gpt-5", family: "other" }, "gpt-4"], false],
  ])("%j is of one family: %s", (modelBindings, same) => {
    expect(recordAfter(convene({ modelBindings })).notes).toEqual(same ? ["same-family"] : []);
  });
});

describe("options", () => {
  test("must be two or more, and distinct", () =>
    given(
      refused("INVALID_COMMAND", convene({ options: [] })),
      refused("INVALID_COMMAND", convene({ options: ["Red", " red"] })),
      refused("INVALID_COMMAND", convene({ options: ["Red"] })),
    ));

  test("are matched whatever the case and outer spaces, and spelled as given", () => {
    const { positions } = recordAfter(
      convene(),
      refused("INVALID_ANSWER", propose("ash", "Reddish")),
      refused("INVALID_ANSWER", propose("ash", "")),
      ...proposals([" rED\n", null]),
    );
    expect(positions.map(({ answer }) => answer)).toEqual(["Red", null]);
  });

  test("bind a revised answer too", () =>
    given(convene(), ...proposals(["Red", "Red", "Red"]), refused("INVALID_ANSWER", critique("ash", "Pink"))));
});

test("a proposal needs an answer, and a confidence from 0 to 1 if any", () =>
  given(
    convene({ options: null }),
    refused("INVALID_COMMAND", propose("ash", undefined)),
    refused("INVALID_COMMAND", propose("ash", "  ")),
    refused("INVALID_COMMAND", propose("ash", "x", { confidence: 85 })),
    { type: "propose", actor: "ash", data: { answer: "x" } },
  ));

describe("the decision's class", () => {
  const routine = {
    status: "skipped",
    clearance: "no-go",
    protocol: "cross-model",
    skipped: [{ scope: "council", reason: "routine" }],
  };

  test("routine is convened and skipped at once, by the engine and in one reply", () => {
    const thread = given();
    const reply = thread.when({ ...convene({ decisionClass: "routine" }), id: "c" });
    expect(reply.events.map(({ kind }) => kind)).toEqual(["council_convened", "council_skipped"]);
    expect(thread.events[1]).toMatchObject({ actor: "engine", commandId: "c" });
    expect(thread.record()).toMatchObject(routine);
  });

  test("outside the policy's list is routine, and inside it sits", () => {
    const policy = { decisionClasses: ["architecture"] };
    expect(recordAfter(convene({ decisionClass: "naming", policy }))).toMatchObject(routine);
    expect(recordAfter(convene({ decisionClass: "architecture", policy }))).toMatchObject({ status: "open" });
  });

  test("a configured policy applies, is stored in the first event, and replays without the configuration", () => {
    const settings = { policy: { adoptAt: 0.95, decisionClasses: ["architecture"] } };
    const thread = threadUnder({ settings }).given(convene({ policy: { strongShare: 0.9 } }));
    expect(thread.events[0].facts).toMatchObject({
      rules: 2,
      prompts: 2,
      seed: expect.any(Number),
      policy: { adoptAt: 0.95, escalateBelow: 0.6, strongShare: 0.9, earlyStop: false },
    });
    expect(
      threadUnder({ settings })
        .given(convene({ decisionClass: "a private name" }))
        .record(),
    ).toMatchObject(routine);
  });

  test("a misspelt threshold is refused, not ignored", () =>
    given(refused("INVALID_COMMAND", convene({ policy: { adoptat: 0.99 } }))));
});

describe("the budget", () => {
  const budgeted = (tokenBudget, more = {}) =>
    convene({ modelBindings: seats.slice(0, 4), maxRounds: 4, tokensPerTurn: 100, tokenBudget, ...more });
  const cuts = ({ skipped }) => skipped.map(({ scope, reason, member }) => `${member ?? scope} ${reason}`);

  test.each([
    [1700, []],
    [1699, ["cap budget"]],
    [900, ["cap budget"]],
    [899, ["cap budget", "dogwood budget"]],
    [500, ["cap budget", "dogwood budget", "cedar budget"]],
    [300, ["cap budget", "dogwood budget", "cedar budget"]],
    [299, ["council budget"]],
  ])("of %i cuts %j", (tokens, expected) => expect(cuts(recordAfter(budgeted(tokens)))).toEqual(expected));

  test("cuts to one round only last, and its own cuts lose no seat", () => {
    expect(given(budgeted(500), ...proposals(["Red", "Red"])).tasks()[0].type).toBe("critique");
    const { gate } = recordAfter(budgeted(499), ...proposals(["Red", "Red"]), synthesize());
    expect(gate).toEqual({ action: "adopt-flagged", reasons: ["no-critique", "down-scoped"] });
  });

  test("counts a sign-off where the answers are free text", () => {
    const cutsAt = (tokens) => cuts(recordAfter(budgeted(tokens, { options: null })));
    expect([cutsAt(2100), cutsAt(2099)]).toEqual([[], ["cap budget"]]);
  });

  test("drops repeats of a family first", () => {
    const record = recordAfter(
      budgeted(700, { maxRounds: 2, modelBindings: ["gpt-5", "gpt-4", "claude-4", "gemini-3"] }),
    );
    expect([cuts(record), record.notes]).toEqual([["gpt-4 budget"], []]);
  });

  test("a turn is reckoned at 2,000 tokens and a quarter of the brief's characters", () => {
    const brief = { question: "q".repeat(100), context: "c".repeat(300) };
    expect(cuts(recordAfter(convene({ ...brief, tokenBudget: 7 * 2100 })))).toEqual([]);
    expect(cuts(recordAfter(convene({ ...brief, tokenBudget: 7 * 2100 - 1 })))).toEqual(["cedar budget"]);
  });

  test.each([
    [{ input: 50, output: 30, thinking: 20 }, "critique"],
    [{ input: 50, output: 30, thinking: 21 }, "synthesize"],
    [undefined, "critique"],
    [{ input: 101 }, "synthesize"],
  ])("after a turn that cost %j, the next is a %s", (tokens, type) => {
    const thread = given(
      budgeted(700, { maxRounds: 2, modelBindings: seats.slice(0, 3) }),
      ...proposals(["Red", "Red"]),
      { ...propose("cedar", "Red"), tokens },
    );
    expect(thread.tasks()[0].type).toBe(type);
    expect(cuts(thread.record())).toEqual(type === "critique" ? [] : ["round budget"]);
  });

  test("a missing count is not free", () => {
    const thread = given(
      budgeted(500, { maxRounds: 2, modelBindings: seats.slice(0, 2) }),
      { ...propose("ash", "Red"), tokens: { input: 1 } },
      { ...propose("birch", "Red"), tokens: { input: 150, output: 0 } },
    );
    expect(cuts(thread.record())).toEqual(["round budget"]);
  });

  test("a round that an interim synthesis cannot afford is skipped, and the chair's final turn has a new key", () => {
    const thread = given(
      budgeted(700, { maxRounds: 3, modelBindings: seats.slice(0, 2) }),
      ...proposals(["Red", "Blue"]),
      ...critiques(["Red", "Blue"]),
    );
    const [interim] = thread.tasks();
    thread.given(synthesize());
    const [final] = thread.tasks();
    expect([final.type, final.key === interim.key]).toEqual(["synthesize", false]);
    thread.given(synthesize());
    expect(thread.record()).toMatchObject({
      status: "escalated",
      skipped: [{ scope: "round", reason: "budget" }],
    });
  });
});

test("a baseline of one member clears nothing, and awaits nobody", () =>
  expect(
    recordAfter(convene({ modelBindings: ["ash"], baseline: true, maxRounds: 1 }), propose("ash", "Red"), synthesize()),
  ).toMatchObject({ clearance: "no-go", awaitingRuling: false, notes: ["baseline"] }));
