import { setTimeout as sleep } from "node:timers/promises";
import type { Sender } from "../domain/command.js";
import { problemOf } from "../domain/errors.js";
import type { Engine } from "../handlers/commands/engine.js";
import { readPage } from "../handlers/queries/list.js";
import type { Log } from "./log.js";

const EVERY_MS = 1000;
const AT_ONCE = 500;

/** No person does this, so it is recorded under no principal's name. A refusal means that someone else was first. */
export const expire = (engine: Engine, threadId: string, via: Sender["via"]): Promise<unknown> =>
  engine.send({ type: "expire", threadId, actor: "timer" }, { via, role: "planner", runner: true });

/** Makes each thread whose time for a ruling has run out no-go. Its query also keeps the projections up to date. */
export async function expireOverdue(engine: Engine, via: Sender["via"], log: Log, stop: AbortSignal): Promise<void> {
  let failing = false;
  while (!stop.aborted) {
    try {
      const { threads } = await readPage(engine, { ruleBy: new Date().toISOString() }, { limit: AT_ONCE });
      if (!stop.aborted) await Promise.all(threads.map(({ threadId }) => expire(engine, threadId, via)));
      failing = false;
    } catch (error) {
      if (!failing && !stop.aborted) log("warn", `Cannot look for overdue rulings. ${problemOf(error).message}`);
      failing = true;
    }
    await sleep(EVERY_MS, undefined, { signal: stop }).catch(() => {});
  }
}
