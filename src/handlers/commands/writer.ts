import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Command, Reply } from "../../domain/command.js";
import type { Circumstances, Needs } from "../../domain/decide.js";
import { codeOf, type Problem, problemOf } from "../../domain/errors.js";
import type { LedgerEvent } from "../../domain/facts.js";
import type { Thread } from "../../domain/thread.js";
import type { NewEvent } from "../../stores/store.js";
import { loadEvents, type Storage, sizeOf } from "../storage.js";
import { wakeSubscribers } from "../subscription.js";
import { createLanes } from "./lanes.js";
import { refusal } from "./replies.js";
import { apply, loadWorkingThread, newWorkingThread, type Outcome, type WorkingThread } from "./working-thread.js";

const MOST_COMMANDS = 512;
/** With one more record of the largest size, a batch still fits what any store takes in one append. */
const MOST_RECORD_CHARACTERS = 384 * 1024;
const MOST_CHARACTERS = 4 * 1024 * 1024;
const LOADS_AT_ONCE = 32;
const MOST_TURNS = 8;
const MOST_ATTEMPTS = 200;
const CACHED_CHARACTERS = 64 * 1024 * 1024;
/** How long deciding may keep the event loop to itself. */
const SLICE_MS = 20;
const CONTENDED: Problem = {
  code: "STORE_UNAVAILABLE",
  message: "Other writers keep changing this thread. Send the command again.",
};

/** A thread as the store has just confirmed it. Later commands of the same commit are part of it. */
export interface StoredThread {
  readonly thread: Thread;
  readonly events: readonly LedgerEvent[];
}

/** `after` is there whenever the reply is `ok`, so that no caller has to read the thread back. */
export interface Executed {
  readonly reply: Reply;
  readonly after?: StoredThread | undefined;
}

export interface Job {
  /** Its place in the order of arrival. */
  readonly number: number;
  readonly command: Command;
  readonly circumstances: Circumstances;
  readonly answer: (executed: Executed) => void;
  attempts: number;
  /** What was looked up for it. It holds for one attempt. */
  found: Pick<Circumstances, Needs["needs"]> | undefined;
}

export interface Writer {
  /** Resolves once the reply is durable. One thread's commands are decided in the order in which they were given. */
  write(command: Command, circumstances: Circumstances): Promise<Executed>;
  idle(): Promise<void>;
}

type Threads = Map<string, WorkingThread | Problem>;

const fail = (job: Job, problem: Problem): void => job.answer({ reply: refusal(job.command, problem) });

/** A damaged thread refuses its own commands, and no others. */
const asOwnProblem = (error: unknown): Problem | Promise<never> =>
  codeOf(error) === "STORE_UNAVAILABLE" ? Promise.reject(error) : problemOf(error);

function attempt(thread: WorkingThread | Problem, job: Job, now: string): Outcome | Needs {
  const { command, circumstances, found } = job;
  job.found = undefined;
  try {
    if ("code" in thread) return { reply: refusal(command, thread), events: [] };
    return apply(thread, command, found ? { ...circumstances, ...found } : circumstances, now);
  } catch (error) {
    return { reply: refusal(command, problemOf(error)), events: [] };
  }
}

/**
 * The one load–decide–append loop. It takes all the commands that are waiting and commits them together. It decides
 * on what it remembers of a thread, and no reply leaves, not even a refusal, until the store has confirmed that
 * nobody else wrote to that thread meanwhile. Where someone did, it loads the thread and decides again.
 */
export function createWriter(storage: Storage, onStored?: (events: number) => void): Writer {
  const { store } = storage;
  const remembered = new LRUCache<string, WorkingThread>({ maxSize: CACHED_CHARACTERS });
  const lanes = createLanes(storage, fail, start);
  let waiting: Job[] = [];
  let running: Promise<void> | undefined;
  let arrivals = 0;

  /** The threads of as many of the first jobs as fit in memory. */
  async function load(jobs: readonly Job[]): Promise<Threads> {
    const threads: Threads = new Map();
    const loading: Promise<void>[] = [];
    let characters = 0;
    for (const { command, attempts } of jobs) {
      const { threadId } = command;
      if (threads.has(threadId)) continue;
      const known = remembered.get(threadId);
      // Taken out while it runs ahead of the store, so that a failure leaves nothing false behind.
      if (known) remembered.delete(threadId);
      threads.set(threadId, known ?? newWorkingThread());
      if (known || (command.type === "convene" && attempts === 0)) continue;
      const keep = (thread: WorkingThread | Problem): void => {
        threads.set(threadId, thread);
        if ("weight" in thread) characters += thread.weight;
      };
      if (loading.push(loadWorkingThread(store, threadId).catch(asOwnProblem).then(keep)) < LOADS_AT_ONCE) continue;
      await Promise.all(loading.splice(0));
      if (characters > CACHED_CHARACTERS) break;
    }
    if (loading.length > 0) await Promise.all(loading);
    return threads;
  }

  /** Resolves to the jobs that are still to do. */
  async function commit(jobs: readonly Job[]): Promise<Job[]> {
    const threads = await load(jobs);
    const expected = new Map<string, number>();
    for (const [threadId, thread] of threads) if (!("code" in thread)) expected.set(threadId, thread.events.length);

    const now = new Date().toISOString();
    /** `null` for a job that now waits in a lane. */
    const replies: (Reply | null)[] = [];
    const events: NewEvent[] = [];
    let [records, characters, sliceEnd] = [0, 0, performance.now() + SLICE_MS];
    for (const job of jobs) {
      const thread = threads.get(job.command.threadId);
      if (!thread || records > MOST_RECORD_CHARACTERS || characters > MOST_CHARACTERS) break;
      let outcome = "events" in thread && lanes.joins(job, thread) ? undefined : attempt(thread, job, now);
      if (outcome && "needs" in outcome && outcome.needs === "followed") {
        const parent = String(job.command.data.follows);
        // What this batch adds to the parent must be stored first.
        if (events.some(({ threadId }) => threadId === parent)) break;
        const followed = await loadEvents(store, parent).catch(asOwnProblem);
        if (!("code" in followed)) job.found = { followed };
        outcome = attempt("code" in followed ? followed : thread, job, now);
      }
      if (outcome && "needs" in outcome) outcome = void lanes.open(job, thread as WorkingThread);
      replies.push(outcome?.reply ?? null);
      for (const event of outcome?.events ?? []) {
        events.push(event);
        records += event.record.length;
        characters += sizeOf(event);
      }
      if (performance.now() > sliceEnd) sliceEnd = (await nextTurn(SLICE_MS)) + performance.now();
    }

    const stale = await store.append({ expected, events });
    if (events.length > 0) wakeSubscribers(store);
    onStored?.(events.length);
    lanes.lookUp(stale);
    const stored = new Map<string, StoredThread>();
    for (const [threadId, working] of threads) {
      if ("code" in working || stale.has(threadId)) continue;
      stored.set(threadId, { thread: working.thread, events: working.events.slice() });
      if (working.thread.step) remembered.set(threadId, working, { size: working.weight });
    }
    return jobs.filter((job, place) => {
      const { threadId } = job.command;
      const reply = replies[place];
      if (reply === undefined) return true;
      if (reply === null) job.attempts += Number(stale.has(threadId));
      else if (!stale.has(threadId)) job.answer({ reply, after: reply.ok ? stored.get(threadId) : undefined });
      else if (++job.attempts < MOST_ATTEMPTS) return true;
      else fail(job, CONTENDED);
      return false;
    });
  }

  async function run(): Promise<void> {
    do {
      // What arrives together shares one commit. Sockets deliver a burst over several turns of the event loop,
      // so it lingers while more keeps coming. It uses no timer, and a lone caller waits one turn.
      for (let turns = 0, seen = 1; turns < MOST_TURNS; turns++, seen = waiting.length) {
        await nextTurn();
        if (waiting.length <= seen) break;
      }
      const released = lanes.release();
      if (released.length > 0) waiting = released.concat(waiting).sort((a, b) => a.number - b.number);
      const jobs = waiting.splice(0, MOST_COMMANDS);
      try {
        const again = jobs.length > 0 ? await commit(jobs) : [];
        if (again.length > 0) waiting = again.concat(waiting);
      } catch (error) {
        // Those behind fail too: they may depend on commands whose fate is unknown.
        for (const job of [...jobs, ...lanes.abandon(), ...waiting.splice(0)]) fail(job, problemOf(error));
      }
    } while (waiting.length > 0 || lanes.anyReady());
    running = undefined;
  }

  function start(): void {
    running ??= run();
  }

  return {
    write: (command, circumstances) =>
      new Promise((answer) => {
        waiting.push({ number: arrivals++, command, circumstances, answer, attempts: 0, found: undefined });
        start();
      }),
    async idle() {
      while (running || lanes.lookups().length > 0) await Promise.all([running, ...lanes.lookups()]);
    },
  };
}
