import { type Problem, problemOf } from "../../domain/errors.js";
import { type Asking, actionDigest, askingOf } from "../../projections/asking.js";
import type { Storage } from "../storage.js";
import type { WorkingThread } from "./working-thread.js";
import type { Job } from "./writer.js";

/**
 * A command that would clear an action waits while the projections are asked who else has asked for it. Later
 * commands about the same action wait in a lane behind it, so that they keep their order. All others go on.
 */
export interface Lanes {
  /** Puts the job in its action's lane, if that has one. */
  joins(job: Job, thread: WorkingThread): boolean;
  open(job: Job, thread: WorkingThread): void;
  /** Starts the new lanes' lookups. Call it once all the commands before them are stored. */
  lookUp(stale: ReadonlySet<string>): void;
  lookups(): Promise<void>[];
  anyReady(): boolean;
  /** The jobs of the lanes whose lookup has ended. */
  release(): Job[];
  abandon(): Job[];
}

interface Lane {
  readonly asking: Asking;
  readonly jobs: [Job, ...Job[]];
  /** The threads whose `convene` is among the jobs. */
  readonly convening: Set<string>;
  lookup?: Promise<void>;
  ready: boolean;
  problem?: Problem;
}

export function createLanes(storage: Storage, fail: (job: Job, why: Problem) => void, onReady: () => void): Lanes {
  const lanes = new Map<string, Lane>();
  const digests = new WeakMap<object, string | undefined>();

  /** Kept by the first event, since hashing a long action for each command would be slow. */
  const digestOf = ({ events: [first] }: WorkingThread): string | undefined =>
    first && digests.getOrInsertComputed(first, () => askingOf([first])?.digest);

  /** A new council on the same action waits too, or it would seem to have sat beside the one before it. */
  function laneOf({ command }: Job, thread: WorkingThread): Lane | undefined {
    if (thread.events.length > 0) return lanes.get(digestOf(thread) ?? "");
    const { type, threadId, data } = command;
    const waitedFor = [...lanes.values()].find(({ convening }) => convening.has(threadId));
    const lane =
      waitedFor ?? (type === "convene" && data.action != null ? lanes.get(actionDigest(data.action)) : undefined);
    lane?.convening.add(threadId);
    return lane;
  }

  async function lookUp(lane: Lane, stale: ReadonlySet<string>): Promise<void> {
    const [first] = lane.jobs;
    const { threadId } = first.command;
    try {
      const { findAskedAgain } = await import("../queries/asked-again.js");
      if (!stale.has(threadId)) first.found = { askedAgain: await findAskedAgain(storage, threadId, lane.asking) };
    } catch (error) {
      lane.problem = problemOf(error);
    }
    lane.ready = true;
    onReady();
  }

  function take(isDue: (lane: Lane) => boolean): Job[] {
    return [...lanes].flatMap(([digest, lane]) => {
      if (!isDue(lane)) return [];
      const { jobs, problem } = lane;
      lanes.delete(digest);
      if (problem) for (const job of jobs) fail(job, problem);
      return problem ? [] : jobs;
    });
  }

  return {
    joins: (job, thread) => lanes.size > 0 && laneOf(job, thread)?.jobs.push(job) !== undefined,
    open(job, { events }) {
      const asking = askingOf(events);
      if (asking) lanes.set(asking.digest, { asking, jobs: [job], convening: new Set(), ready: false });
      else fail(job, { code: "STORE_DAMAGED", message: "This thread's action is gone. Run council verify." });
    },
    lookUp(stale) {
      for (const lane of lanes.values()) lane.lookup ??= lookUp(lane, stale);
    },
    lookups: () => [...lanes.values()].flatMap(({ lookup }) => lookup ?? []),
    anyReady: () => lanes.size > 0 && [...lanes.values()].some(({ ready }) => ready),
    release: () => (lanes.size > 0 ? take(({ ready }) => ready) : []),
    abandon: () => take(() => true),
  };
}
