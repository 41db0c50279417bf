import { ruleBy } from "../domain/clearance.js";
import type { Reply, Sender } from "../domain/command.js";
import { problemOf, refuse } from "../domain/errors.js";
import { fold } from "../domain/thread.js";
import type { Engine } from "../handlers/commands/engine.js";
import { type Follower, followThreads } from "../handlers/follow-threads.js";
import { pause } from "../handlers/pause.js";
import { loadEvents } from "../handlers/storage.js";
import type { Log } from "./log.js";

const EVERY_MS = 250;
const AT_ONCE = 500;

/** No person does this, so it is recorded under no principal's name. `OUT_OF_TURN` means that someone else was first. */
export const expire = (engine: Engine, threadId: string, via: Sender["via"]): Promise<Reply> =>
  engine.send({ type: "expire", threadId, actor: "timer" }, { via, role: "planner", runner: true });

/** Makes each thread whose time for a ruling has run out no-go. It reads only the log, so no other thread can stop it. */
export async function expireOverdue(engine: Engine, via: Sender["via"], log: Log, stop: AbortSignal): Promise<void> {
  /** When each thread is next to be looked at. */
  const lookAt = new Map<string, number>();

  /** Resolves to when it should be looked at again, if before it changes. */
  async function look(threadId: string): Promise<number | undefined> {
    try {
      const events = await loadEvents(engine.store, threadId);
      const deadline = ruleBy(fold(events), events);
      if (!deadline) return undefined;
      if (Date.parse(deadline) > Date.now()) return Date.parse(deadline);
      const reply = await expire(engine, threadId, via);
      if (reply.ok) return undefined;
      return reply.error.code === "OUT_OF_TURN" ? 0 : refuse(reply.error.code, reply.error.message);
    } catch (error) {
      const { code, message } = problemOf(error);
      if (code === "STORE_UNAVAILABLE") return 0;
      return void log("error", `Thread ${threadId} cannot be expired. ${message}`);
    }
  }

  const follower: Follower = {
    register: "timed-threads",
    picks: ({ ruleWithinSeconds }) => ruleWithinSeconds !== undefined,
    keeps: ({ clearance }) => clearance === "pending",
    onChange(changed, dropped) {
      for (const threadId of changed) lookAt.set(threadId, 0);
      for (const threadId of dropped) lookAt.delete(threadId);
    },
    onError: (error) => log("warn", `Cannot look for overdue rulings. ${problemOf(error).message}`),
  };
  const following = followThreads(engine.store, follower, stop);
  while (!stop.aborted) {
    const now = Date.now();
    const due = lookAt.entries().filter(([, time]) => time <= now);
    const looks = due.take(AT_ONCE).map(async ([threadId]) => {
      // Taken out first, so that a change during the look is not lost.
      lookAt.delete(threadId);
      const again = await look(threadId);
      if (again !== undefined && !lookAt.has(threadId)) lookAt.set(threadId, again);
    });
    await Promise.all(looks);
    await pause(EVERY_MS, stop);
  }
  await following;
}
