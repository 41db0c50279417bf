import { expect, onTestFinished } from "vitest";
import { logLines } from "../../src/handlers/queries/log.js";
import { readRecord } from "../../src/handlers/queries/records.js";
import { replay } from "../../src/handlers/queries/replay.js";
import { readTasks } from "../../src/handlers/queries/tasks.js";
import { openEngine } from "../../src/open.js";
import { published } from "./published.js";

export const principal = { via: "library", role: "principal" };

/** Marks a command in `play` as one that must be refused with this code. */
export const refused = (code, command) => ({ ...command, refusedWith: code });

/** An engine with shorthands for the thread `t`. All that comes out of it is checked against the published schemas. */
export async function openTestLedger({ store = ":memory:", ...settings } = {}) {
  const engine = await openEngine(store, "create", settings);
  const ledger = {
    engine,
    send: async (command, sender = principal) =>
      published("reply", await engine.send({ threadId: "t", ...command }, sender)),
    /** Sends commands in order, expects each to be accepted unless it is marked `refused`, and gives the replies. */
    async play(...commands) {
      const replies = [];
      for (const { refusedWith, ...command } of commands) {
        const reply = await ledger.send(command);
        expect(
          reply.error?.code,
          `command ${replies.length + 1} (${command.type}): ${reply.error?.message ?? "accepted"}`,
        ).toBe(refusedWith);
        replies.push(reply);
      }
      return replies;
    },
    record: async (threadId = "t", at = undefined) => published("record", await readRecord(engine, threadId, at)),
    tasks: async (threadId = "t", at = undefined) => published("tasks", await readTasks(engine, threadId, at)).tasks,
    task: async (actor, threadId = "t") => (await ledger.tasks(threadId)).find((task) => task.actor === actor),
    async log(threadId = undefined) {
      const events = [];
      for await (const lines of logLines(engine, threadId))
        events.push(...lines.map((line) => published("event", JSON.parse(line))));
      return events;
    },
    /** Every event and record fits its schema, and the whole log replays. */
    async audit() {
      for (const { threadId, seq } of await ledger.log()) if (seq === 0) await ledger.record(threadId);
      expect((await replay(engine)).divergences).toEqual([]);
    },
  };
  return ledger;
}

/** A ledger for one test, which is audited and closed when the test ends. */
export async function testLedger(options = {}) {
  const ledger = await openTestLedger(options);
  onTestFinished(async () => {
    try {
      await ledger.audit();
    } finally {
      await ledger.engine.close();
    }
  });
  return ledger;
}

/** Plays commands on a new ledger. */
export async function given(...commands) {
  const ledger = await testLedger();
  await ledger.play(...commands);
  return ledger;
}

export const recordAfter = async (...commands) => (await given(...commands)).record();
