import { refuse } from "../../domain/errors.js";
import type { LedgerEvent } from "../../domain/facts.js";
import { next } from "../../domain/next.js";
import type { Tasks } from "../../domain/task.js";
import { fold, isErased } from "../../domain/thread.js";
import { eventsAt } from "../../projections/moment.js";
import { isHardStopped } from "../hard-stop.js";
import { requireEvents, type Storage } from "../storage.js";

/** The turns that are owed now, or that were owed after the command that wrote event `at`. With `actor`, only that one's. */
export function tasksIn(threadId: string, all: readonly LedgerEvent[], at?: number, actor?: string): Tasks {
  const events = eventsAt(all, at);
  const thread = fold(events);
  const { status } = thread;
  if (status === "open" && isErased(all)) {
    refuse("THREAD_ERASED", `Thread ${threadId} was erased, so its past tasks cannot be shown.`, "threadId");
  }
  const live = status === "open" && events.length === all.length;
  if (live && isHardStopped()) return { threadId, status, tasks: [], hardStop: true };
  return { threadId, status, tasks: next(thread, events, actor) };
}

export const readTasks = async ({ store }: Storage, threadId: string, at?: number): Promise<Tasks> =>
  tasksIn(threadId, await requireEvents(store, threadId), at);
