import { makeBundle } from "../audit/bundles/bundle.js";
import { verifyThread } from "../audit/verify/verify-thread.js";
import { refuse } from "../domain/errors.js";
import { fold } from "../domain/thread.js";
import { readRecord } from "../handlers/queries/records.js";
import { tasksIn } from "../handlers/queries/tasks.js";
import { requireEvents } from "../handlers/storage.js";
import { eventsAt } from "../projections/moment.js";
import { runState } from "../runner/run-state.js";
import type { Storage } from "../stores/storage.js";
import { readSeen } from "./seen.js";
import { readThreadView } from "./thread-view.js";

const MAX_TASKS_BYTES = 32 * 2 ** 20;

/** Each task repeats the others' turns, so all of them together grow with the square of the roster. */
async function readTasks({ store }: Storage, threadId: string, at?: number, actor?: string): Promise<object> {
  const events = await requireEvents(store, threadId);
  const actors = actor === undefined ? (fold(eventsAt(events, at)).step?.actors ?? []) : [];
  // One task tells the size of the rest, so a refusal does not build them.
  const sample = actors.length > 1 ? JSON.stringify(tasksIn(threadId, events, at, actors[0])) : "";
  if (Buffer.byteLength(sample) * actors.length > MAX_TASKS_BYTES) {
    const advice = `Ask for each alone, with actor set to one of: ${actors.join(", ")}.`;
    refuse("TOO_LARGE", `Together these tasks are over ${MAX_TASKS_BYTES / 2 ** 20} MiB. ${advice}`, "actor");
  }
  return tasksIn(threadId, events, at, actor);
}

/** Everything that is read of one thread. Their arguments and results are plain data, so a worker can do them. */
export const threadReads = {
  record: readRecord,
  tasks: readTasks,
  seen: readSeen,
  view: readThreadView,
  verify: verifyThread,
  bundle: (storage: Storage, threadId: string) => makeBundle(storage, threadId),
  events: async ({ store }: Storage, threadId: string) => ({ threadId, events: await requireEvents(store, threadId) }),
  run: async ({ store }: Storage, threadId: string) => ({
    threadId,
    ...(await runState(store, await requireEvents(store, threadId))),
  }),
  head: async ({ store }: Storage, threadId: string) => ({
    head: (await store.readThread(threadId)).at(-1)?.hash ?? null,
  }),
};
