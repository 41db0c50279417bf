import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Command, Reply } from "../../domain/command.js";
import type { Circumstances } from "../../domain/decide.js";
import { LedgerError, type Problem, problemOf } from "../../domain/errors.js";
import type { LedgerEvent } from "../../domain/facts.js";
import type { Thread } from "../../domain/thread.js";
import type { NewEvent } from "../../stores/store.js";
import { loadEvents, type Storage } from "../storage.js";
import { wakeSubscribers } from "../subscription.js";
import { refusal } from "./replies.js";
import { apply, type Outcome, type WorkingThread, workingThread } from "./working-thread.js";

const MOST_COMMANDS = 512;
/** With one more record of the largest size, a batch still fits what any store takes in one append. */
const MOST_RECORD_CHARACTERS = 384 * 1024;
const MOST_TURNS = 8;
const MOST_ATTEMPTS = 200;
const CACHED_CHARACTERS = 32 * 1024 * 1024;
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

interface Job {
  readonly command: Command;
  readonly circumstances: Circumstances;
  readonly answer: (executed: Executed) => void;
  attempts: number;
}

export interface Writer {
  /** Resolves once the reply is durable. One thread's commands are decided in the order in which they were given. */
  write(command: Command, circumstances: Circumstances): Promise<Executed>;
  idle(): Promise<void>;
}

/**
 * The one load–decide–append loop. It takes all the commands that are waiting and commits them together. It decides
 * on what it remembers of a thread, and no reply leaves, not even a refusal, until the store has confirmed that
 * nobody else wrote to that thread meanwhile. Where someone did, it loads the thread and decides again.
 */
export function createWriter(storage: Storage): Writer {
  const { store } = storage;
  const remembered = new LRUCache<string, WorkingThread>({ maxSize: CACHED_CHARACTERS });
  let waiting: Job[] = [];
  let running: Promise<void> | undefined;

  async function load(jobs: readonly Job[]): Promise<Map<string, WorkingThread | Problem>> {
    const threads = new Map<string, WorkingThread | Problem>();
    const loading: Promise<unknown>[] = [];
    for (const { command, attempts } of jobs) {
      const { threadId } = command;
      if (threads.has(threadId)) continue;
      const known = remembered.get(threadId);
      // Taken out while it runs ahead of the store, so that a failure leaves nothing false behind.
      if (known) remembered.delete(threadId);
      threads.set(threadId, known ?? workingThread([]));
      if (known || (command.type === "convene" && attempts === 0)) continue;
      const loaded = loadEvents(store, threadId)
        .then(workingThread)
        .catch((error: unknown) => {
          if (error instanceof LedgerError && error.code === "STORE_UNAVAILABLE") throw error;
          return problemOf(error);
        });
      loading.push(loaded.then((thread) => threads.set(threadId, thread)));
    }
    if (loading.length > 0) await Promise.all(loading);
    return threads;
  }

  function attempt(thread: WorkingThread | Problem, { command, circumstances }: Job, time: string): Outcome {
    try {
      return "code" in thread
        ? { reply: refusal(command, thread), events: [] }
        : apply(thread, command, circumstances, time);
    } catch (error) {
      return { reply: refusal(command, problemOf(error)), events: [] };
    }
  }

  /** Resolves to the jobs that are still to do. */
  async function commit(jobs: readonly Job[]): Promise<Job[]> {
    const threads = await load(jobs);
    const expected = new Map<string, number>();
    for (const [threadId, thread] of threads) if (!("code" in thread)) expected.set(threadId, thread.events.length);

    const time = new Date().toISOString();
    const replies: Reply[] = [];
    const events: NewEvent[] = [];
    let characters = 0;
    for (const job of jobs) {
      if (characters > MOST_RECORD_CHARACTERS) break;
      const outcome = attempt(threads.get(job.command.threadId) as WorkingThread | Problem, job, time);
      replies.push(outcome.reply);
      for (const event of outcome.events) {
        events.push(event);
        characters += event.record.length;
      }
    }

    const stale = await store.append({ expected, events });
    if (events.length > 0) wakeSubscribers(store);
    const stored = new Map<string, StoredThread>();
    for (const [threadId, working] of threads) {
      if ("code" in working || stale.has(threadId)) continue;
      stored.set(threadId, { thread: working.thread, events: working.events.slice() });
      if (working.thread.step) remembered.set(threadId, working, { size: working.weight });
    }
    return jobs.filter((job, place) => {
      const { threadId } = job.command;
      const reply = replies[place];
      if (!reply) return true;
      if (!stale.has(threadId)) job.answer({ reply, after: reply.ok ? stored.get(threadId) : undefined });
      else if (++job.attempts < MOST_ATTEMPTS) return true;
      else job.answer({ reply: refusal(job.command, CONTENDED) });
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
      const jobs = waiting.splice(0, MOST_COMMANDS);
      try {
        const again = await commit(jobs);
        if (again.length > 0) waiting = again.concat(waiting);
      } catch (error) {
        // Those behind fail too: they may depend on commands whose fate is unknown.
        for (const job of jobs.concat(waiting.splice(0))) job.answer({ reply: refusal(job.command, problemOf(error)) });
      }
    } while (waiting.length > 0);
    running = undefined;
  }

  return {
    write: (command, circumstances) =>
      new Promise((answer) => {
        waiting.push({ command, circumstances, answer, attempts: 0 });
        running ??= run();
      }),
    async idle() {
      while (running) await running;
    },
  };
}
