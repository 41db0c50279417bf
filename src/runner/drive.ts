import { setMaxListeners } from "node:events";
import { type Problem, refuse } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { next } from "../domain/next.js";
import { fold, isConvened } from "../domain/thread.js";
import { CHAIR } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import { hardStopFile, isHardStopped } from "../handlers/hard-stop.js";
import { readRecord } from "../handlers/queries/records.js";
import { readTasks } from "../handlers/queries/tasks.js";
import { requireEvents } from "../handlers/storage.js";
import type { Catalog } from "./brief.js";
import { takeLease } from "./lease.js";
import { opening, stepSummary } from "./narration.js";
import { CALLER, type Progress, type RunOptions, type RunResult } from "./run.js";
import { rosterOf, seatingOf } from "./seats.js";
import { knownSecrets } from "./secrets.js";
import type { Semaphore } from "./semaphore.js";
import { type ActiveRun, takeStep } from "./step.js";

interface Stop {
  readonly ending: RunResult["ending"];
  readonly why?: string;
}

const ABORTED: Stop = { ending: "aborted", why: "The run was interrupted." };

/** Answers the tasks that the engine hands out until there are none. The runner knows no protocol. */
async function workThrough(run: ActiveRun, afterCrash: boolean): Promise<Stop> {
  const { threadId, seating, signal, unstored } = run;
  let events = await run.load();
  let tasks = next(fold(events), events);
  for (const { key } of afterCrash ? tasks : []) unstored[key] = [...(unstored[key] ?? []), { outcome: "lost" }];
  for (let [task] = tasks; task; [task] = tasks) {
    if (isHardStopped()) return { ending: "hard-stop", why: `The kill switch is on: remove ${hardStopFile()}.` };
    if (signal.aborted) return ABORTED;
    if (task.actor === CHAIR && seating.chairName === CALLER) return { ending: "chair" };
    const chairsFault = await takeStep(run, events, tasks);
    if (chairsFault !== undefined) return { ending: "failed", why: `The chair failed (${chairsFault}).` };
    const asked = tasks;
    events = await run.load();
    tasks = next(fold(events), events);
    if (tasks.some(({ key }) => asked.some((earlier) => earlier.key === key))) continue;
    const actors = asked.map(({ actor }) => actor);
    const lines = stepSummary(events, task, actors);
    run.report({ kind: "round", threadId, message: lines.join(" "), lines });
  }
  for (const key of Object.keys(unstored)) delete unstored[key];
  return { ending: "closed" };
}

export interface RunnerContext extends Catalog {
  readonly engine: Engine;
  readonly callSlots: Semaphore;
  /** As many councils as calls fill every slot. The rest wait with no prompts built, and earlier ones finish first. */
  readonly councilSlots: Semaphore;
  readonly concurrency: number;
}

async function runUnderLease(
  context: RunnerContext,
  events: readonly LedgerEvent[],
  options: RunOptions,
): Promise<Stop> {
  const { engine, config, profiles, callSlots } = context;
  const { threadId, runId, data: brief = {} } = events[0] as LedgerEvent;
  const thread = fold(events);
  if (thread.status !== "open" || !isConvened(thread)) return { ending: "closed" };
  if (thread.origin?.kind === "import") {
    refuse("CANNOT_RUN", `Thread ${threadId} is imported history. To have models carry it on, use council fork.`);
  }
  const roster = rosterOf(thread.brief.roster, brief);
  const seating = seatingOf(config, profiles, roster, options.chair ?? brief.chair);
  if (seating.chairName !== undefined && seating.chairName !== CALLER) await seating.chair([]);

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

  const lease = await takeLease(engine.store, threadId, signal, {
    onLost: fail,
    onWait: ({ pid, host }) =>
      report({
        kind: "waiting",
        threadId,
        message: `Process ${pid} on ${host} is running ${threadId}. Waiting for it.`,
      }),
  });
  if (!lease) return ABORTED;
  let releaseSlot: (() => void) | undefined;
  try {
    for (const message of opening(threadId, thread, seating.chairName, context.concurrency))
      report({ kind: "started", threadId, message });
    if (context.councilSlots.full())
      report({ kind: "waiting", threadId, message: "Waiting for earlier councils to finish." });
    releaseSlot = await context.councilSlots.take(signal);
    const sender = { via: options.sender.via, role: options.sender.role };
    const run: ActiveRun = {
      threadId,
      roster,
      seating,
      callSlots,
      signal,
      fail,
      report,
      secrets: knownSecrets(config),
      unstored: lease.unstored,
      load: () => requireEvents(engine.store, threadId),
      send: (command) => engine.send({ ...command, threadId, runId }, sender),
    };
    const stop = await workThrough(run, lease.afterCrash);
    failure.signal.throwIfAborted();
    return stop;
  } finally {
    releaseSlot?.();
    await lease.release();
  }
}

/** Runs a thread as far as it will go. */
export async function drive(context: RunnerContext, threadId: string, options: RunOptions): Promise<RunResult> {
  const { engine } = context;
  const { ending, why } = await runUnderLease(context, await requireEvents(engine.store, threadId), options);
  const [record, owed] = [await readRecord(engine, threadId), await readTasks(engine, threadId)];
  if (record.status !== "open") return { ending: "closed", record, next: owed };
  const problem: Problem = { code: "RUN_FAILED", message: `${why} Thread ${threadId} is still open.` };
  return { ending, record, next: owed, ...(why && { problem }) };
}
