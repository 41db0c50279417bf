import type { Sender } from "../domain/command.js";
import { problemOf } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { fold, underRules1 } from "../domain/thread.js";
import type { Engine } from "../handlers/commands/engine.js";
import { followThreads } from "../handlers/follow-threads.js";
import { isHardStopped } from "../handlers/hard-stop.js";
import { loadEvents } from "../handlers/storage.js";
import { leaseState } from "./lease.js";
import type { RunOptions } from "./run.js";
import type { Runner } from "./runner.js";

export interface Councils extends Pick<RunOptions, "onProgress"> {
  readonly engine: Engine;
  readonly runner: Runner;
  readonly via: Sender["via"];
  note(message: string): void;
  /** Asked before each call, with the thread's first event. After an answer the thread waits, and is tried again. */
  readonly capPassed?: ((convened: LedgerEvent) => Promise<string | undefined>) | undefined;
}

/** How soon a council that another server runs is looked at again, in case that server has died. */
const RECHECK_MS = 1000;
const FIRST_RETRY_MS = 5000;
const OVER_LIMIT_RETRY_MS = 60_000;

/** A failed chair may be paid for, so the wait doubles with no ceiling. It comes from the log, so all servers keep it. */
function dueAt(events: readonly LedgerEvent[]): number {
  const failures = events.filter(({ kind, facts }) => kind === "council_halted" && facts.reason === "chair-failed");
  const last = failures.at(-1);
  return last && last === events.at(-1) ? Date.parse(last.t) + FIRST_RETRY_MS * 2 ** (failures.length - 1) : 0;
}

/**
 * Runs each open council that was convened with `run: true`, until `stop` aborts. Any number of servers may share a
 * store: a thread's lease gives it to one of them, and to another if that one dies. It never rejects.
 */
export async function runCouncils(councils: Councils, stop: AbortSignal): Promise<void> {
  const { engine, runner, via, note, onProgress, capPassed } = councils;
  const waiting = new Map<string, { notBefore: number; errors: number }>();
  const running = new Map<string, { readonly closed: AbortController; readonly ended: Promise<unknown> }>();

  /** Resolves to when it should be looked at again, if ever. */
  async function attempt(threadId: string, signal: AbortSignal): Promise<number | undefined> {
    if ((await leaseState(engine.store, threadId)) === "running") return Date.now() + RECHECK_MS;
    const events = await loadEvents(engine.store, threadId);
    const [first] = events;
    const thread = fold(events);
    if (!first || thread.status !== "open" || (underRules1(thread) && first.data?.run !== true)) return undefined;
    if (dueAt(events) > Date.now()) return dueAt(events);
    const sender: Sender = { via, role: "planner" };
    const result = await runner.resumeIfFree(threadId, {
      sender,
      signal,
      onProgress,
      capPassed: capPassed && (() => capPassed(first)),
    });
    if (result?.ending === "closed")
      return void note(`Council ${threadId} is ${result.record.status}, clearance ${result.record.clearance}.`);
    if (result?.ending === "chair") return void note(`Council ${threadId} stays open: its chair is not a model.`);
    if (result?.ending === "failed" || result?.ending === "daily-cap")
      note(`Council ${threadId} will be tried again. ${result.problem?.message}`);
    return Date.now() + (result?.ending === "daily-cap" ? OVER_LIMIT_RETRY_MS : RECHECK_MS);
  }

  async function look(
    threadId: string,
    council: { notBefore: number; errors: number },
    signal: AbortSignal,
  ): Promise<void> {
    try {
      const again = await attempt(threadId, signal);
      if (again === undefined) waiting.delete(threadId);
      else council.notBefore = again;
    } catch (error) {
      const { code, message } = problemOf(error);
      const wait = code === "STORE_UNAVAILABLE" ? RECHECK_MS : FIRST_RETRY_MS * 2 ** council.errors++;
      council.notBefore = Date.now() + wait;
      note(`Council ${threadId} stays open, to be tried again in ${wait / 1000} s. ${code}: ${message}`);
    }
    running.delete(threadId);
    startWhatIsDue();
  }

  function startWhatIsDue(): void {
    if (waiting.size === 0 || stop.aborted || isHardStopped()) return;
    for (const [threadId, council] of waiting) {
      // It takes no more leases than it can work on, so that other servers get the rest.
      if (running.size >= runner.concurrency) return;
      if (running.has(threadId) || Date.now() < council.notBefore) continue;
      const closed = new AbortController();
      running.set(threadId, { closed, ended: look(threadId, council, closed.signal) });
    }
  }

  const timer = setInterval(startWhatIsDue, RECHECK_MS / 4);
  await followThreads(
    engine.store,
    {
      register: "open-councils",
      // Under rules 1 only the text says whether it is to be run. Nobody asked to pay for a fork or an import.
      picks: ({ run, rules, origin }) => run === true || (rules === 1 && !origin),
      keeps: ({ status }) => status === "open",
      onChange(opened, closed) {
        for (const threadId of opened) waiting.set(threadId, waiting.get(threadId) ?? { notBefore: 0, errors: 0 });
        for (const threadId of closed) {
          waiting.delete(threadId);
          running.get(threadId)?.closed.abort();
        }
        startWhatIsDue();
      },
      onError: (error) => note(`Cannot look for councils to run. ${problemOf(error).message}`),
    },
    stop,
  );
  clearInterval(timer);
  for (const { closed } of running.values()) closed.abort();
  await Promise.all([...running.values()].map(({ ended }) => ended));
}
