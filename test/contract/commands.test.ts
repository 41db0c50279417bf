import { describe, expect, test } from "vitest";
import {
  convene,
  critique,
  proposals,
  propose,
  resolve,
  rule,
  skipCouncil,
  skipMember,
  skipRound,
  synthesize,
  wholeCouncil,
} from "../support/commands.js";
import { given, principal, recordAfter, refused, testLedger } from "../support/ledger.js";

const errorOf = async (command, ...before) => (await (await given(...before)).send(command)).error;

describe("the envelope", () => {
  test.each([
    [{ riskTier: "T3" }, "riskTier"],
    [{ type: "vote" }, "type"],
    [{ threadId: "a/b" }, "threadId"],
    [{ threadId: "x".repeat(129) }, "threadId"],
    [{ id: "has space" }, "id"],
    [{ actor: "engine" }, "actor"],
    [{ runId: "é" }, "runId"],
    [{ tokens: { input: -1 } }, "tokens.input"],
    [{ tokens: { cached: 1 } }, "tokens.cached"],
    [{ data: [] }, "data"],
    [{ data: { ...convene().data, question: undefined } }, "data.question"],
    [{ data: { ...convene().data, protocol: "senate" } }, "data.protocol"],
    [{ data: { ...convene().data, tags: { team: "free text" } } }, "data.tags.team"],
    [{ data: { ...convene().data, tags: JSON.parse('{"__proto__": "free text"}') } }, "data.tags"],
    [
      { data: { ...convene().data, modelBindings: ["a", { id: "b", model: "GPT 4o" }] } },
      "data.modelBindings[1].model",
    ],
    [{ data: { ...convene().data, extra: [Number.POSITIVE_INFINITY] } }, "data.extra[0]"],
    [{ data: { ...convene().data, extra: new Map() } }, "data.extra"],
  ])("%j is invalid at %s", async (fault, path) => {
    const error = await errorOf({ ...convene(), ...fault });
    expect([error.code, error.path.slice(0, path.length)]).toEqual(["INVALID_COMMAND", path]);
  });

  test.each([[null], [undefined], [[]], ["convene"], [7]])("%j is no command", async (value) => {
    expect(await (await testLedger()).engine.send(value, principal)).toMatchObject({
      id: null,
      threadId: null,
      ok: false,
      error: { code: "INVALID_COMMAND" },
    });
  });

  test("only a convene may omit the threadId, and each gets a new one", async () => {
    const ledger = await testLedger();
    const unnamed = { ...convene(), threadId: undefined };
    const [first, second] = await ledger.play(
      unnamed,
      unnamed,
      refused("INVALID_COMMAND", { ...synthesize(), threadId: undefined }),
    );
    expect(first.threadId).not.toBe(second.threadId);
    expect((await ledger.record(first.threadId)).status).toBe("open");
  });

  test("the speaker is the actor, or is named in data; elsewhere it defaults", async () => {
    const unnamed = (data) => ({ type: "propose", data: { answer: "Red", confidence: 0.1, ...data } });
    const ledger = await given(
      convene({ maxRounds: 1 }),
      refused("INVALID_COMMAND", unnamed({})),
      refused("INVALID_COMMAND", propose("ash", "Red", { modelBinding: "birch" })),
      unnamed({ modelBinding: "ash" }),
      unnamed({ specialist: "birch" }),
      propose("cedar", "Red"),
      synthesize(),
      rule("approve"),
    );
    expect((await ledger.log()).map(({ actor }) => actor)).toEqual([
      "chair",
      "ash",
      "birch",
      "cedar",
      "chair",
      "principal",
    ]);
  });

  test("null stands for absent, and data is stored as it was said", async () => {
    const { data } = convene({
      context: null,
      tags: null,
      riskTier: null,
      policy: null,
      protocol: null,
      metadata: { 10: "ten", 9: "nine", nested: JSON.parse('{"__proto__": {"a": 1}}') },
    });
    const ledger = await given({ type: "convene", id: null, actor: null, tokens: null, data });
    expect(JSON.stringify((await ledger.log())[0].data.metadata.nested)).toBe('{"__proto__":{"a":1}}');
    expect((await ledger.log())[0].data).toEqual(data);
  });

  test("a lone surrogate becomes U+FFFD", async () =>
    expect((await recordAfter(convene({ question: "a\ud800b🙂" }))).question).toBe("a\ufffdb🙂"));

  test("a caller that changes its command afterwards changes nothing", async () => {
    const ledger = await testLedger();
    const command = convene();
    const sent = ledger.send(command);
    command.data.options[0] = "Pink";
    await sent;
    await ledger.play(propose("ash", "Red"));
  });
});

describe("limits", () => {
  const ofSize = (bytes, filler = "x") => {
    const empty = Buffer.byteLength(JSON.stringify({ threadId: "t", ...convene({ context: "" }) }));
    return convene({
      context: filler.repeat(Math.ceil((bytes - empty) / (Buffer.byteLength(JSON.stringify(filler)) - 2))),
    });
  };
  const nested = (depth) => convene({ metadata: Array.from({ length: depth - 2 }).reduce((inner) => [inner], 1) });

  test("a command may have 512 KiB in canonical form", () =>
    given(
      ...["x", "é", "\u0001"].map((filler) => refused("TOO_LARGE", ofSize(512 * 1024 + 1, filler))),
      ofSize(512 * 1024),
    ));

  test("and be nested 32 deep", () => given(refused("TOO_LARGE", nested(33)), nested(32)));

  test("a cycle, or one list repeated beyond measure, is too large", async () => {
    const cycle = {};
    cycle.self = cycle;
    const bomb = Array.from({ length: 28 }).reduce((inner) => [inner, inner, inner], 1);
    for (const extra of [cycle, bomb]) expect((await errorOf(convene({ extra }))).code).toBe("TOO_LARGE");
  });
});

describe("codes are tried in order", () => {
  const bad = { answer: 7 };
  test.each([
    ["TOO_LARGE", { type: "vote", data: { text: "x".repeat(600_000) } }, []],
    ["INVALID_COMMAND", { ...propose("oak", "Red"), surplus: 1 }, []],
    ["THREAD_NOT_FOUND", propose("oak", "Red", bad), []],
    ["THREAD_NOT_FOUND", skipRound(), []],
    ["COMMAND_CONFLICT", { ...convene({ question: "Another?" }), id: "c" }, [{ ...convene(), id: "c" }]],
    ["THREAD_EXISTS", convene({ modelBindings: [] }), [convene()]],
    ["THREAD_CLOSED", propose("oak", "Red", bad), wholeCouncil()],
    ["THREAD_CLOSED", skipCouncil(), wholeCouncil()],
    ["THREAD_OPEN", rule("maybe"), [convene()]],
    ["THREAD_OPEN", resolve({}), [convene()]],
    ["UNKNOWN_MEMBER", critique("oak", "Red", bad), [convene()]],
    ["OUT_OF_TURN", critique("ash", 7), [convene()]],
    ["INVALID_COMMAND", propose("ash", "Pink", { confidence: 7 }), [convene()]],
  ])("%s", async (code, command, before) => expect((await errorOf(command, ...before)).code).toBe(code));

  test("a refusal says what is owed and what to do, and writes nothing", async () => {
    const ledger = await given(convene(), ...proposals(["Red", "Red"]));
    expect((await ledger.send(critique("ash", "Red"))).error.message).toBe(
      "Round 1 still waits for cedar. Send its proposal, or skip it.",
    );
    expect(await ledger.log()).toHaveLength(3);
  });
});

describe("a command's id", () => {
  const first = { ...propose("ash", "Red"), id: "p", tokens: { input: 5, output: 1 } };

  test("gives the first reply again, however much later and whatever the order of keys", async () => {
    const ledger = await testLedger();
    const [, reply] = await ledger.play(convene(), first, ...wholeCouncil().slice(2));
    const again = {
      ...first,
      runId: "another",
      tokens: { output: 1, input: 5, thinking: null },
      data: Object.fromEntries(Object.entries(first.data).reverse()),
    };
    expect(await ledger.send(again)).toEqual({ ...reply, duplicate: true });
    expect(await ledger.log()).toHaveLength(8);
  });

  test("repeats the engine's events with it", async () => {
    const routine = { ...convene({ decisionClass: "routine" }), id: "c" };
    const [reply, again] = await (await testLedger()).play(routine, routine);
    expect(again).toEqual({ ...reply, duplicate: true });
  });

  test.each([
    { actor: "birch" },
    { type: "critique" },
    { tokens: { input: 6, output: 1 } },
    { tokens: undefined },
    { data: { ...first.data, extra: 1 } },
  ])("conflicts with %j", (change) => given(convene(), first, refused("COMMAND_CONFLICT", { ...first, ...change })));

  test("belongs to one thread, and is not used up by a refusal", () =>
    given(refused("THREAD_NOT_FOUND", first), convene(), first, { ...convene(), threadId: "u", id: "p" }));
});

test("the task guard keeps a late reply or skip out of the next round", async () => {
  const guarded = (task, command) => ({ ...command, task });
  await given(
    convene(),
    refused("OUT_OF_TURN", guarded("propose-1-1", propose("ash", "Red"))),
    refused("OUT_OF_TURN", guarded("propose-1-1", skipMember("ash"))),
    guarded("propose-1-0", propose("ash", "Red")),
    ...proposals(["Red", "Red", "Red"]).slice(1),
    refused("OUT_OF_TURN", guarded("propose-1-0", skipMember("ash"))),
    refused("OUT_OF_TURN", guarded("propose-1-0", skipCouncil())),
    guarded("critique-2-0", skipMember("ash")),
  );
});

describe("roles", () => {
  const planner = { via: "http", role: "planner" };

  test("a planner cannot rule or erase, and an auditor sends nothing", async () => {
    const ledger = await given(...wholeCouncil(["Red", "Blue"]));
    for (const command of [rule("reject"), { type: "erase", data: { reason: "other" } }])
      expect((await ledger.send(command, planner)).error.code).toBe("FORBIDDEN");
    expect((await ledger.send(resolve({ correct: true }), { via: "http", role: "auditor" })).error.code).toBe(
      "FORBIDDEN",
    );
    await ledger.send(resolve({ correct: true }), planner);
    expect((await ledger.log()).at(-1).facts).toMatchObject(planner);
  });

  test.each([
    [{ adoptAt: 0.89 }, "FORBIDDEN"],
    [{ escalateBelow: 0.5 }, "FORBIDDEN"],
    [{ strongShare: 0.6 }, "FORBIDDEN"],
    [{ earlyStop: true }, "FORBIDDEN"],
    [{ decisionClasses: ["a", "b"] }, "FORBIDDEN"],
    [{ adoptAt: 0.95, decisionClasses: ["a"] }, undefined],
  ])("a planner's policy %j is %s", async (policy, code) => {
    const ledger = await testLedger({ policy: { adoptAt: 0.9, decisionClasses: ["a"] } });
    expect((await ledger.send(convene({ policy }), planner)).error?.code).toBe(code);
  });
});

test("a message that was refused stays refused when it is delivered again", async () => {
  const ledger = await testLedger();
  const at = (offset, command) =>
    ledger.send(command, { via: "bus", role: "planner", delivery: { source: "topic/0", offset } });
  expect((await at(1, propose("ash", "Red"))).error.code).toBe("THREAD_NOT_FOUND");
  await at(2, convene());
  expect((await at(1, propose("ash", "Red"))).error.code).toBe("OUT_OF_TURN");
  expect((await at(3, propose("ash", "Red"))).ok).toBe(true);
});

test("a long list of faults is refused for its first, and a long run of combining marks is taken", async () => {
  const error = await errorOf(convene({ modelBindings: Array(150_000).fill({}) }));
  expect(error.message).toBe("data.modelBindings[0].id is missing. Add it.");
  const marks = `a${"\u0301\u0316".repeat(100_000)}`;
  expect(
    await recordAfter(
      convene({ options: null, maxRounds: 1 }),
      ...proposals([marks, marks, marks], { rationale: "" }),
      synthesize(),
    ),
  ).toMatchObject({ convergence: "unanimous" });
});
