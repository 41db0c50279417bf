import { LedgerError } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { unseal } from "../integrity/seal.js";
import type { Connection } from "../stores/sqlite/connection.js";
import type { PlacedEvent } from "../stores/store.js";
import { type Comparer, comparer, isInShape, threadIdsAfter, totalsIn } from "../stores/views/compare.js";
import { rowsOf, type ThreadRows } from "../stores/views/rows.js";
import { byThread, isOnLog } from "./catch-up.js";
import { hasViews } from "./follow.js";
import { loadEvents, type Storage } from "./storage.js";

export interface ViewFault {
  /** `null` where the fault is no one thread's. */
  readonly threadId: string | null;
  readonly message: string;
}

/** Compares the views with a scan of the whole log, with text, that was begun after this was made. */
export interface ViewChecker {
  /** Takes each batch in turn. `parse` may hand over events that the caller has unsealed already. */
  check(batch: readonly PlacedEvent[], parse?: (sealed: PlacedEvent) => LedgerEvent): Promise<void>;
  finish(): Promise<ViewFault[]>;
}

/** Terms are looked up for all of a small ledger's threads, and for a random sample of a large one's. */
const probedShare = (threads: number): number => 64 / threads + 1 / 500;

const nothingToCheck: ViewChecker = { check: async () => {}, finish: async () => [] };
const toRebuild = (threadId: string | null, fault: string): ViewFault => ({
  threadId,
  message: `${fault} Run council rebuild.`,
});
const misshapen = toRebuild(null, "The projections' tables were altered.");
const isDamaged = (error: unknown): boolean => error instanceof LedgerError && error.code === "STORE_DAMAGED";

const comparers = new WeakMap<Connection, Comparer>();
const comparerOf = (db: Connection): Comparer =>
  comparers.get(db) ?? (comparers.set(db, comparer(db)).get(db) as Comparer);

/** Damage to the log itself is for `verify` to report. */
function projected(events: () => LedgerEvent[]): ThreadRows | undefined {
  try {
    return rowsOf(events());
  } catch {
    return undefined;
  }
}

/**
 * It holds no snapshot and does not catch up. Each thread's rows say how many of its events they stand for, so they
 * are compared with just those, and must stand for all that the views had passed when the check began.
 * Workers that each scan the whole log can share out the comparing with `isMine`.
 */
export async function viewChecker(
  storage: Storage,
  isMine: (threadId: string) => boolean = () => true,
): Promise<ViewChecker> {
  if (!hasViews(storage)) return nothingToCheck;
  const { store } = storage;
  const views = await storage.views();
  const faults = new Map<string | null, ViewFault>();
  const report = (threadId: string, fault: string): void => void faults.set(threadId, toRebuild(threadId, fault));

  /** Gives nothing once the views have been reset, or have proved damaged. */
  function unlessDamaged<Result>(work: () => Result | undefined): Result | undefined {
    try {
      return faults.has(null) ? undefined : work();
    } catch (error) {
      if (!isDamaged(error)) throw error;
      faults.set(null, misshapen);
      return undefined;
    }
  }
  const generation = unlessDamaged(() => views.progress().generation) ?? "";
  const read = <Result>(query: (db: Connection) => Result): Result | undefined =>
    unlessDamaged(() => views.read(generation, query)?.result);

  const start = read((db) => ({ ...views.progress(), ...totalsIn(db) }));
  if (!start || !(await isOnLog(store, start))) return { ...nothingToCheck, finish: async () => [...faults.values()] };
  const probe = (): boolean => Math.random() < probedShare(start.threads);
  let passed = start.position === null;
  let threads = 0;

  /** The slow and sure way, for a thread that goes on beyond its batch or that seems to differ. */
  async function compareLoaded(threadId: string, probing: boolean): Promise<void> {
    const events = await loadEvents(store, threadId).catch((error) =>
      isDamaged(error) ? undefined : Promise.reject(error),
    );
    const held = read((db) => comparerOf(db).eventsOf(threadId));
    if (!events || held === undefined) return;
    if (held > events.length) {
      // The views were read last, so only a log that is read after them can show them wrong.
      if ((await store.readThread(threadId)).length >= held) return compareLoaded(threadId, probing);
      return report(threadId, "The projections hold events of this thread that the log lacks.");
    }
    // An erasure that the views have yet to follow has taken the text that they would be compared with.
    if (events.slice(held).some(({ kind }) => kind === "council_erased")) return;
    const rows = projected(() => events.slice(0, held));
    const part = read((db) => {
      const now = comparerOf(db);
      return rows && now.eventsOf(threadId) === held ? now.difference(rows, probing) : undefined;
    });
    if (part) report(threadId, `The projected ${part} differs from the log.`);
  }

  return {
    async check(batch, parse = unseal) {
      if (passed) return;
      const end = batch.findIndex(({ position }) => position === start.position);
      passed = end >= 0;
      const doubtful: [threadId: string, probing: boolean][] = [];
      read((db) => {
        const { eventsOf, difference } = comparerOf(db);
        for (const [threadId, sealed] of byThread(passed ? batch.slice(0, end + 1) : batch)) {
          const held = eventsOf(threadId);
          const begins = sealed[0]?.seq === 0;
          if (begins && held !== undefined) threads++;
          if ((held ?? 0) <= (sealed.at(-1) as PlacedEvent).seq) {
            report(threadId, "The projections lack events of this thread.");
          } else if (begins && isMine(threadId)) {
            const probing = probe();
            const rows = held === sealed.length ? projected(() => sealed.map((event) => parse(event))) : undefined;
            if (!rows || difference(rows, probing)) doubtful.push([threadId, probing]);
          }
        }
      });
      await Promise.all(doubtful.map(([threadId, probing]) => compareLoaded(threadId, probing)));
    },
    async finish() {
      // Only if there are more rows than were met is each one looked for in the log.
      for (let after: string | undefined; threads < start.threads; ) {
        const threadIds = read((db) => threadIdsAfter(db, after)) ?? [];
        for (const threadId of threadIds)
          if ((await store.readThread(threadId)).length === 0)
            report(threadId, "The projections hold this thread, and the log does not.");
        after = threadIds.at(-1);
        if (after === undefined) break;
      }
      if (read(isInShape) === false) faults.set(null, misshapen);
      return [...faults.values()];
    },
  };
}

/** The threads whose projections differ from the log, or should not be there. It builds no views. */
export async function checkViews(storage: Storage): Promise<ViewFault[]> {
  const checker = await viewChecker(storage);
  if (checker !== nothingToCheck)
    for await (const batch of storage.store.readAll({ withText: true })) await checker.check(batch);
  return checker.finish();
}
