import { expect, test } from "vitest";
import { replayThread } from "../../src/handlers/queries/replay.js";
import { convene, wholeCouncil } from "../support/commands.js";
import { given } from "../support/ledger.js";

test.each([
  [
    "a gate that the turns do not give",
    7,
    /facts\.gate/,
    (events) => Object.assign(events[7].facts.gate, { action: "adopt" }),
  ],
  [
    "an answer that its facts do not match",
    3,
    /facts\.position/,
    (events) => Object.assign(events[3].data, { answer: "Red" }),
  ],
  ["a turn that the rules refuse", 2, /refuse this propose/, (events) => Object.assign(events[2], { actor: "ash" })],
  [
    "an event that the engine would not add",
    8,
    /give no council_skipped/,
    (events) => events.push({ ...events[7], kind: "council_skipped", actor: "engine" }),
  ],
  ["rules that are newer", 0, /Upgrade/, (events) => Object.assign(events[0].facts, { rules: 3 })],
])("replay finds %s", async (_, seq, message, change) => {
  const events = await (await given(...wholeCouncil(["Red", "Red", "Blue"]))).log();
  expect(replayThread(events)).toBeUndefined();
  change(events);
  expect(replayThread(events)).toEqual({ threadId: "t", seq, message: expect.stringMatching(message) });
});

test("replay finds an engine's event that is missing", async () => {
  const events = await (await given(convene({ decisionClass: "routine" }))).log();
  expect(replayThread(events.slice(0, 1))).toMatchObject({
    seq: 1,
    message: expect.stringContaining("add a council_skipped"),
  });
});
