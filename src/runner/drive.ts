import { setMaxListeners } from "node:events";
import { messageOf, type Problem, refuse } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { next } from "../domain/next.js";
import { type Convened, fold, isConvened } from "../domain/thread.js";
import { CHAIR } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import { isHardStopped } from "../handlers/hard-stop.js";
import { readRecord } from "../handlers/queries/records.js";
import { readTasks } from "../handlers/queries/tasks.js";
import { requireEvents } from "../handlers/storage.js";
import type { Catalog } from "./brief.js";
import { createCostLimit } from "./cost-limit.js";
import { takeLease } from "./lease.js";
import { opening, stepSummary } from "./narration.js";
import { CALLER, haltReasonOf, type Progress, type RunOptions, type RunResult } from "./run.js";
import { stopInWords } from "./run-state.js";
import { seatingOf } from "./seats.js";
import { knownSecrets, refuseKeyInAction } from "./secrets.js";
import type { Semaphore } from "./semaphore.js";
import { type ActiveRun, noteHalt, type Stop, takeStep } from "./step.js";

export interface RunnerContext extends Catalog {
  readonly engine: Engine;
  readonly callSlots: Semaphore;
  /** As many councils as calls fill every slot. The rest wait with no prompts built, and earlier ones finish first. */
  readonly councilSlots: Semaphore;
  readonly concurrency: number;
}

/** Answers the tasks that the engine hands out until there are none. The runner knows no protocol. */
async function workThrough(run: ActiveRun, afterCrash: boolean): Promise<Stop> {
  const { threadId, seating, signal } = run;
  let events = await run.load();
  let tasks = next(fold(events), events);
  let lost = afterCrash;
  for (let [task] = tasks; task; [task] = tasks) {
    if (isHardStopped()) return { ending: "hard-stop" };
    if (signal.aborted) return { ending: "aborted" };
    if (task.actor === CHAIR && seating.chairName === CALLER) return { ending: "chair" };
    const stop = await takeStep(run, events, tasks, lost);
    if (stop) return stop;
    const asked = tasks;
    [events, lost] = [await run.load(), false];
    tasks = next(fold(events), events);
    if (tasks.some(({ key }) => asked.some((earlier) => earlier.key === key))) continue;
    const actors = asked.map(({ actor }) => actor);
    const lines = stepSummary(events, task, actors);
    run.report({ kind: "round", threadId, message: lines.join(" "), lines });
  }
  return { ending: "closed" };
}

/** Resolves to nothing if another runner holds the thread and `waits` is false. */
async function runUnderLease(
  context: RunnerContext,
  events: readonly LedgerEvent[],
  options: RunOptions,
  waits: boolean,
): Promise<Stop | undefined> {
  const { engine, config, profiles, callSlots, councilSlots } = context;
  const { threadId, runId, data: brief = {} } = events[0] as LedgerEvent;
  const thread = fold(events) as Convened;
  const seating = seatingOf(config, profiles, thread.brief, brief, options.chair ?? brief.chair);
  const failure = new AbortController();
  const fail = (error: unknown): void => failure.abort(error);
  const signal = options.signal ? AbortSignal.any([options.signal, failure.signal]) : failure.signal;
  setMaxListeners(0, signal);
  function report(progress: Progress): void {
    try {
      options.onProgress?.(progress);
    } catch {
      // A watcher that has gone away is no reason to waste the calls under way.
    }
  }
  const { via, role, by } = options.sender;
  const { maxCost, capPassed } = options;
  let capped: string | undefined;
  async function mayCall(): Promise<boolean> {
    capped ??= await capPassed?.();
    return capped === undefined;
  }
  const run: ActiveRun = {
    ...{ threadId, seating, callSlots, signal, fail, report, mayCall },
    costLimit: typeof maxCost === "number" ? createCostLimit(maxCost) : maxCost,
    secrets: knownSecrets(config),
    unstored: [],
    load: () => requireEvents(engine.store, threadId),
    send: (command) => engine.send({ ...command, threadId, runId }, { via, role, by, runner: true }),
  };

  const lease = await takeLease(engine.store, threadId, signal, {
    onLost: fail,
    onHeld({ pid, host }) {
      const message = `Process ${pid} on ${host} is running ${threadId}. Waiting for it.`;
      if (waits) report({ kind: "waiting", threadId, message });
      return waits;
    },
  });
  if (!lease) return signal.aborted ? { ending: "aborted" } : undefined;
  let releaseSlot: (() => void) | undefined;
  try {
    if (thread.brief.action) refuseKeyInAction(brief.action, run.secrets);
    if (seating.chairName !== undefined && seating.chairName !== CALLER) await seating.chair([]);
    for (const message of opening(events, seating.chairName, context.concurrency))
      report({ kind: "started", threadId, message });
    if (councilSlots.full()) report({ kind: "waiting", threadId, message: "Waiting for earlier councils to finish." });
    releaseSlot = await councilSlots.take(signal);
    const ended = await workThrough(run, lease.afterCrash);
    const stop: Stop = ended.ending === "max-cost" && capped ? { ending: "daily-cap", detail: capped } : ended;
    failure.signal.throwIfAborted();
    const reason = haltReasonOf[stop.ending];
    if (reason) await noteHalt(run, reason, stop.detail);
    return stop;
  } catch (error) {
    // The store itself may be what failed.
    await noteHalt(run, "error", run.secrets.fromError(messageOf(error))).catch(() => {});
    throw error;
  } finally {
    releaseSlot?.();
    await lease.release();
  }
}

/** Runs a thread as far as it will go. Without `waits`, it resolves to nothing if another runner holds the thread. */
export async function drive(
  context: RunnerContext,
  threadId: string,
  options: RunOptions,
  waits: boolean,
): Promise<RunResult | undefined> {
  const { engine } = context;
  const events = await requireEvents(engine.store, threadId);
  const thread = fold(events);
  const isOpen = thread.status === "open" && isConvened(thread);
  if (isOpen && thread.origin?.kind === "import")
    refuse("CANNOT_RUN", `Thread ${threadId} is imported history. To have models carry it on, use council fork.`);
  const stop: Stop | undefined = isOpen ? await runUnderLease(context, events, options, waits) : { ending: "closed" };
  if (!stop) return undefined;
  const [record, owed] = [await readRecord(engine, threadId), await readTasks(engine, threadId)];
  const ending = record.status === "open" ? stop.ending : "closed";
  const reason = haltReasonOf[ending];
  const problem: Problem | undefined = reason && {
    code: "RUN_FAILED",
    message: `${stopInWords(reason, stop.detail)} Thread ${threadId} is still open.`,
  };
  return { ending, record, next: owed, ...(problem && { problem }) };
}
