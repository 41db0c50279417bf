import { expect, onTestFinished } from "vitest";
import { checkAccess } from "../../src/domain/access.js";
import { readCommand } from "../../src/domain/command.js";
import { decide } from "../../src/domain/decide.js";
import { problemOf } from "../../src/domain/errors.js";
import { eventSchema } from "../../src/domain/event-schema.js";
import { next } from "../../src/domain/next.js";
import { taskSchema } from "../../src/domain/task.js";
import { fold } from "../../src/domain/thread.js";
import { replayThread } from "../../src/handlers/queries/replay.js";
import { recordOf } from "../../src/projections/record.js";
import { recordSchema } from "../../src/projections/record-schema.js";

// Given past commands, when another comes, then these events or this refusal: on `decide` alone, with no store.

export const principal = { via: "library", role: "principal" };
export const planner = (by = "bot") => ({ via: "http", role: "planner", by });
export const runner = { via: "http", role: "planner", runner: true };

/** Marks a command as one that must be refused with this code. */
export const refused = (code, command) => ({ ...command, refusedWith: code });
export const sentBy = (sender, commands) => commands.map((command) => ({ ...command, sender }));
/** The command comes this many seconds after the thread began. */
export const after = (seconds, command) => ({ ...command, seconds });

const START = Date.parse("2027-01-01T00:00:00Z");
const NO_HASH = "0".repeat(64);

function fitting(schema, value) {
  const plain = JSON.parse(JSON.stringify(value));
  expect(schema.safeParse(plain).error).toBeUndefined();
  return plain;
}

/** A thread under these circumstances. When the test ends, its events must fit their schema and replay. */
export function threadUnder({ settings = {}, seed = 1, askedAgain = null, recorded = undefined, followed = [] } = {}) {
  const events = [];
  onTestFinished(() => {
    for (const event of events) fitting(eventSchema, event);
    if (events.length > 0) fitting(recordSchema, recordOf(events));
    expect(replayThread(events)).toBeUndefined();
  });
  const thread = {
    events,
    /** Gives `{events}` or `{error}`. */
    when({ sender = principal, seconds = 0, ...sent }) {
      const t = new Date(START + seconds * 1000).toISOString();
      const command = readCommand(JSON.parse(JSON.stringify({ threadId: "t", ...sent })), () => "t");
      try {
        checkAccess(command, sender.role, settings);
      } catch (error) {
        return { error: problemOf(error) };
      }
      const decision = decide(fold(events), events, command, {
        sender,
        settings,
        seed,
        askedAgain,
        recorded,
        followed,
        now: t,
      });
      if (decision.refused) return { error: decision.refused };
      const from = events.length;
      for (const entry of decision.entries) {
        const place = { v: 1, threadId: "t", seq: events.length, id: "evt_0", t, commandId: command.id ?? null };
        events.push({ ...entry, ...place, commitment: NO_HASH, prev: null, hash: NO_HASH });
      }
      return { events: events.slice(from) };
    },
    /** Expects each command to be accepted, unless it is marked `refused`. */
    given(...commands) {
      commands.forEach(({ refusedWith, ...command }, place) => {
        const { error } = thread.when(command);
        expect(error?.code, `command ${place + 1} (${command.type}): ${error?.message ?? "accepted"}`).toBe(
          refusedWith,
        );
      });
      return thread;
    },
    record: () => fitting(recordSchema, recordOf(events)),
    tasks: (at = events.length) => next(fold(events.slice(0, at + 1)), events).map((task) => fitting(taskSchema, task)),
    task: (actor) => thread.tasks().find((task) => task.actor === actor),
  };
  return thread;
}

export const given = (...commands) => threadUnder().given(...commands);

export const recordAfter = (...commands) => given(...commands).record();
