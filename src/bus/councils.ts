import type { Sender } from "../domain/command.js";
import { type Problem, problemOf } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { isHardStopped } from "../handlers/hard-stop.js";
import { type SealedEvent, unseal } from "../integrity/seal.js";
import type { Runner } from "../runner/runner.js";
import type { EventStore } from "../stores/store.js";
import type { Log } from "./log.js";
import { pause } from "./pause.js";

export interface Councils {
  readonly store: EventStore;
  readonly runner: Runner;
  readonly log: Log;
  /** Whether this thread's partition is this worker's. */
  owns(threadId: string): boolean;
}

interface Owed {
  readonly foundAt: number;
  notBefore: number;
  failures: number;
}

const POLL_MS = 100;
const MOST_AT_ONCE = 16;
/** Another worker's council is taken up late and sparingly: that worker may not run councils, but it usually does. */
const OTHERS = { afterMs: 15_000, mostAtOnce: 2 };
/** It doubles with no ceiling, as each try may be paid for. */
const FIRST_RETRY_MS = 5000;

const sender: Sender = { via: "bus", role: "planner" };

/** Gives a function that reads on in the log, and keeps `owed` to the open threads that were convened to be run. */
function tracker(store: EventStore, owed: Map<string, Owed>): () => Promise<void> {
  const unread = new Set<string>();
  let after: string | undefined;
  return async () => {
    for await (const batch of store.readAll({ after, withText: false })) {
      for (const sealed of batch) {
        const { threadId, seq, facts } = readable(sealed) ?? {};
        if (!threadId || !facts) continue;
        if (facts.status !== "open") {
          unread.delete(threadId);
          owed.delete(threadId);
          // A fork or an import carries another thread's payload, and nobody asked to pay for it.
        } else if (seq === 0 && !facts.origin) unread.add(threadId);
      }
      after = batch.at(-1)?.position;
    }
    for (const threadId of unread) {
      const [first] = await store.readThread(threadId);
      if (first && readable(first)?.data?.run === true)
        owed.set(threadId, { foundAt: Date.now(), notBefore: 0, failures: 0 });
      unread.delete(threadId);
    }
  };
}

/** A damaged event, which the feed reports, holds up no other council. */
function readable(sealed: SealedEvent): LedgerEvent | undefined {
  try {
    return unseal(sealed);
  } catch {
    return undefined;
  }
}

/**
 * Runs each open council that was convened with `run: true`. The log is the only list of them, so a restart takes up
 * the unfinished ones, and the runner's lease keeps two workers from paying for the same call.
 */
export async function runCouncils({ store, runner, log, owns }: Councils, stop: AbortSignal): Promise<void> {
  const owed = new Map<string, Owed>();
  const catchUp = tracker(store, owed);
  const running = new Map<string, { readonly own: boolean; readonly ended: Promise<unknown> }>();

  async function run(threadId: string, council: Owed): Promise<void> {
    let problem: Problem;
    try {
      const outcome = await runner.resume(threadId, { sender, signal: stop });
      const { status, clearance } = outcome.record;
      if (status !== "open") {
        owed.delete(threadId);
        return log.note(`Council ${threadId} is ${status}, clearance ${clearance}.`);
      }
      if (outcome.ending === "hard-stop" || outcome.ending === "aborted") return;
      problem = outcome.problem ?? { code: "RUN_FAILED", message: "Its chair is not a model." };
    } catch (error) {
      problem = problemOf(error);
    }
    const wait = problem.code === "STORE_UNAVAILABLE" ? FIRST_RETRY_MS : FIRST_RETRY_MS * 2 ** council.failures++;
    council.notBefore = Date.now() + wait;
    log.note(
      `Council ${threadId} stays open, to be tried again in ${wait / 1000} s. ${problem.code}: ${problem.message}`,
    );
  }

  function startWhatIsDue(): void {
    let others = [...running.values()].filter(({ own }) => !own).length;
    for (const [threadId, council] of owed) {
      if (running.size >= MOST_AT_ONCE) return;
      if (running.has(threadId) || Date.now() < council.notBefore) continue;
      const own = owns(threadId);
      if (!own && (Date.now() < council.foundAt + OTHERS.afterMs || others++ >= OTHERS.mostAtOnce)) continue;
      running.set(threadId, { own, ended: run(threadId, council).finally(() => running.delete(threadId)) });
    }
  }

  while (!stop.aborted) {
    try {
      await catchUp();
      log.recovered("councils");
      if (!isHardStopped() && !stop.aborted) startWhatIsDue();
    } catch (error) {
      log.failing("councils", error);
    }
    await pause(POLL_MS, stop);
  }
  await Promise.all([...running.values()].map(({ ended }) => ended));
}
