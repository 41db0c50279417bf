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
import type { Company } from "./brief.js";
import { castOf, placesOf } from "./cast.js";
import { takeLease } from "./lease.js";
import { opening, stepSummary } from "./narration.js";
import { CALLER, type Progress, type RunOptions, type RunResult } from "./run.js";
import { knownSecrets } from "./secrets.js";
import { type Sitting, takeStep } from "./sitting.js";
import type { Slots } from "./slots.js";

interface Stop {
  readonly ending: RunResult["ending"];
  readonly why?: string;
}

const ABORTED: Stop = { ending: "aborted", why: "The run was interrupted." };

/** The whole of the runner's knowledge of a council: do what is owed, until nothing is. */
async function workThrough(sitting: Sitting, afterCrash: boolean): Promise<Stop> {
  const { threadId, cast, signal, unstored } = sitting;
  let events = await sitting.load();
  let tasks = next(fold(events), events);
  for (const { key } of afterCrash ? tasks : []) unstored[key] = [...(unstored[key] ?? []), { outcome: "lost" }];
  for (let [task] = tasks; task; [task] = tasks) {
    if (isHardStopped()) return { ending: "hard-stop", why: `The kill switch is on: remove ${hardStopFile()}.` };
    if (signal.aborted) return ABORTED;
    if (task.actor === CHAIR && cast.chairName === CALLER) return { ending: "chair" };
    const chairsFault = await takeStep(sitting, events, tasks);
    if (chairsFault !== undefined) return { ending: "failed", why: `The chair failed (${chairsFault}).` };
    const asked = tasks;
    events = await sitting.load();
    tasks = next(fold(events), events);
    if (tasks.some(({ key }) => asked.some((earlier) => earlier.key === key))) continue;
    const actors = asked.map(({ actor }) => actor);
    const lines = stepSummary(events, task, actors);
    sitting.report({ kind: "round", threadId, message: lines.join(" "), lines });
  }
  for (const key of Object.keys(unstored)) delete unstored[key];
  return { ending: "closed" };
}

export interface Venue extends Company {
  readonly engine: Engine;
  readonly slots: Slots;
  /** As many councils as calls fill every slot. The rest wait with no prompts built, and earlier ones finish first. */
  readonly rooms: Slots;
  readonly concurrency: number;
}

async function attend(venue: Venue, events: readonly LedgerEvent[], options: RunOptions): Promise<Stop> {
  const { engine, config, profiles, slots } = venue;
  const { threadId, runId, data: brief = {} } = events[0] as LedgerEvent;
  const thread = fold(events);
  if (thread.status !== "open" || !isConvened(thread)) return { ending: "closed" };
  if (thread.origin?.kind === "import") {
    refuse("CANNOT_RUN", `Thread ${threadId} is imported history. To have models carry it on, use council fork.`);
  }
  const places = placesOf(thread.brief.roster, brief);
  const cast = castOf(config, profiles, places, options.chair ?? brief.chair);
  if (cast.chairName !== undefined && cast.chairName !== CALLER) await cast.chair([]);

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
  let leaveRoom: (() => void) | undefined;
  try {
    for (const message of opening(threadId, thread, cast.chairName, venue.concurrency))
      report({ kind: "started", threadId, message });
    if (venue.rooms.full()) report({ kind: "waiting", threadId, message: "Waiting for earlier councils to finish." });
    leaveRoom = await venue.rooms.take(signal);
    const sender = { via: options.sender.via, role: options.sender.role };
    const sitting: Sitting = {
      threadId,
      places,
      cast,
      slots,
      signal,
      fail,
      report,
      secrets: knownSecrets(config),
      unstored: lease.unstored,
      load: () => requireEvents(engine.store, threadId),
      send: (command) => engine.send({ ...command, threadId, runId }, sender),
    };
    const stop = await workThrough(sitting, lease.afterCrash);
    failure.signal.throwIfAborted();
    return stop;
  } finally {
    leaveRoom?.();
    await lease.release();
  }
}

/** Runs a thread as far as it will go. */
export async function drive(venue: Venue, threadId: string, options: RunOptions): Promise<RunResult> {
  const { engine } = venue;
  const { ending, why } = await attend(venue, await requireEvents(engine.store, threadId), options);
  const [record, owed] = [await readRecord(engine, threadId), await readTasks(engine, threadId)];
  if (record.status !== "open") return { ending: "closed", record, next: owed };
  const problem: Problem = { code: "RUN_FAILED", message: `${why} Thread ${threadId} is still open.` };
  return { ending, record, next: owed, ...(why && { problem }) };
}
