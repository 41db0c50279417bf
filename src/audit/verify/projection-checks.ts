import { isDeepStrictEqual } from "node:util";
import type { LedgerEvent } from "../../domain/facts.js";
import { isErased } from "../../domain/thread.js";
import { ordersErasure } from "../../handlers/queries/log.js";
import { isDamaged, loadEvents, type Storage } from "../../handlers/storage.js";
import { isOnLog } from "../../handlers/subscription.js";
import { unseal } from "../../integrity/seal.js";
import { rowsOf, type ThreadRows, wordsOf } from "../../projections/rows.js";
import { termsOf } from "../../projections/search-terms.js";
import type { Progress, Projections } from "../../stores/projections.js";
import type { PlacedEvent } from "../../stores/store.js";
import { type Fault, fault } from "./problems.js";

/** Compares the projections with a scan of the whole log, with text, that was begun after this was made. */
export interface ProjectionChecker {
  /** Takes each batch in turn. `parse` may hand over events that the caller has unsealed already. */
  check(batch: readonly PlacedEvent[], parse?: (sealed: PlacedEvent) => LedgerEvent): Promise<void>;
  /** With `whole` it also looks at what belongs to no share of the threads. */
  finish(whole: boolean): Promise<Fault[]>;
}

const PROBED_WORDS = 32;
const EVERY_THREAD = { labels: [], words: [] };

const differs = (threadId: string | null, how: string): Fault =>
  fault("PROJECTION_DIFFERS", threadId, null, `${how} Run council rebuild.`);
const ALTERED = differs(null, "The projections' tables were altered.");
const FOREIGN = differs(
  null,
  "The projections were made from another log, so they may hold text that this one does not.",
);
const UNPURGED = fault("TEXT_REMAINS", null, null, "The projections' files may hold erased text. Run council rebuild.");

const onlyFinding = (...faults: Fault[]): ProjectionChecker => ({ check: async () => {}, finish: async () => faults });

/** Damage to the log itself is for the other checks to report. */
function unlessUnreadable<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function checkerOn(
  { store, projectionsPerMachine }: Storage,
  projections: Projections,
  start: Progress & { readonly threads: number },
  isMine: (threadId: string) => boolean,
): ProjectionChecker {
  const faults = new Map<string | null, Fault>();
  const report = (found: Fault): void => void faults.set(found.threadId, found);
  let passed = start.cursor === undefined;
  let met = 0;

  async function isFound(events: readonly LedgerEvent[], rows: ThreadRows): Promise<boolean> {
    const terms = termsOf(events.map(wordsOf).join(" "));
    const words = terms.filter((term) => term.length < 200 && Math.random() * terms.length < PROBED_WORDS);
    const { threadId, labels, convenedAt: since } = rows;
    return (await projections.totals({ threadId, labels, words, since, until: since })).threads === 1;
  }

  async function difference(
    events: readonly LedgerEvent[],
    held: ThreadRows,
    probe: boolean,
  ): Promise<string | undefined> {
    const rows = unlessUnreadable(() => rowsOf(events));
    if (!rows) return undefined;
    if (!isDeepStrictEqual({ ...rows, turns: [] }, { ...held, turns: [] })) return "summary";
    if (!isDeepStrictEqual(rows.turns, held.turns)) return "list of turns";
    return probe && !(await isFound(events, rows)) ? "search entry" : undefined;
  }

  /** The slow and sure way, for a thread that goes on beyond its batch or that seems to differ. */
  async function compareLoaded(threadId: string, probe: boolean): Promise<void> {
    // In this order, so that the log is the newer of the two.
    const [held] = await projections.held([threadId]);
    const events = await loadEvents(store, threadId).catch((error) =>
      isDamaged(error) ? undefined : Promise.reject(error),
    );
    if (!events || !held) return;
    if (held.events > events.length)
      return report(differs(threadId, "The projections hold events of this thread that the log lacks."));
    // An erasure that they have yet to follow has taken the text that they would be compared with.
    if (held.events < events.length && isErased(events)) return;
    const part = await difference(events.slice(0, held.events), held, probe);
    if (part && (await projections.held([threadId]))[0]?.events === held.events)
      report(differs(threadId, `The projected ${part} differs from the log.`));
  }

  async function compare(batch: readonly PlacedEvent[], parse: (sealed: PlacedEvent) => LedgerEvent): Promise<void> {
    const threads = Map.groupBy(batch, ({ threadId }) => threadId);
    const mine = [...threads.keys()].filter(isMine);
    const held = new Map((await projections.held(mine)).map((rows) => [rows.threadId, rows]));
    for (const [threadId, sealed] of threads) {
      const [rows, begins] = [held.get(threadId), sealed[0]?.seq === 0];
      if (begins && (rows || !isMine(threadId))) met++;
      if (!isMine(threadId)) continue;
      if (!rows || rows.events <= (sealed.at(-1) as PlacedEvent).seq) {
        report(differs(threadId, "The projections lack events of this thread."));
      } else if (begins) {
        // Terms are looked up for all of a small ledger's threads, and for a random sample of a large one's.
        const probe = Math.random() < 64 / start.threads + 1 / 500;
        const events =
          rows.events === sealed.length ? unlessUnreadable(() => sealed.map((event) => parse(event))) : undefined;
        if (!events || (await difference(events, rows, probe))) await compareLoaded(threadId, probe);
      }
    }
  }

  /** A finished erasure has been through the projections, so rows from before it are an old copy that was put back. */
  async function findErased(erasures: readonly PlacedEvent[]): Promise<void> {
    if (erasures.length === 0 || projectionsPerMachine) return;
    const pending = new Set(await store.pendingErasures());
    const message = "The thread was erased, but its text is in the projections. Erase it again.";
    for (const { threadId, seq } of erasures) {
      const [rows] = pending.has(threadId) ? [] : await projections.held([threadId]);
      if (rows && rows.events <= seq) report(fault("TEXT_REMAINS", threadId, seq, message));
    }
  }

  /** Only if there are more threads than were met is each one looked for in the log. */
  async function findInvented(): Promise<void> {
    let after: number | undefined;
    do {
      const listed = met < start.threads ? await projections.list(EVERY_THREAD, { limit: 1000, after }) : [];
      for (const { summary } of listed) {
        const threadId = String(unlessUnreadable(() => JSON.parse(summary).threadId));
        if ((await store.readThread(threadId)).length === 0)
          report(differs(threadId, "The projections hold this thread, and the log does not."));
      }
      after = listed.at(-1)?.ordinal;
    } while (after !== undefined);
    if (met < start.threads && faults.size === 0) report(ALTERED);
  }

  async function checkWhole(): Promise<void> {
    await findInvented();
    for (const threadId of (await projections.selfCheck?.()) ?? [])
      if (!faults.has(threadId))
        report(threadId === null ? ALTERED : differs(threadId, "The projected search entry differs from the log."));
    const erasing = async (): Promise<boolean> => (await store.pendingErasures()).length > 0;
    if (
      !(await erasing()) &&
      (await projections.needsPurge?.()) &&
      !(await erasing()) &&
      !(await projections.purge?.(1000).catch(() => false))
    )
      report(UNPURGED);
  }

  const unlessAltered = async (work: () => Promise<void>): Promise<void> => {
    if (!faults.has(null)) await work().catch((error) => (isDamaged(error) ? report(ALTERED) : Promise.reject(error)));
  };
  return {
    check: (batch, parse = unseal) =>
      unlessAltered(async () => {
        const end = batch.findIndex(({ position }) => position === start.cursor?.position);
        if (!passed) await compare(end < 0 ? batch : batch.slice(0, end + 1), parse);
        passed ||= end >= 0;
        await findErased(batch.filter(({ threadId, record }) => isMine(threadId) && ordersErasure(record)));
      }),
    async finish(whole) {
      if (whole) await unlessAltered(checkWhole);
      // What was seen while they were being rebuilt means nothing.
      const { generation } = await projections.progress().catch(() => start);
      return generation === start.generation ? [...faults.values()] : [];
    },
  };
}

/**
 * It holds no snapshot and does not catch up. Each thread's rows say how many of its events they stand for, so they
 * are compared with just those, and must stand for all that the projections had passed when the check began.
 * Workers that each scan the whole log share out the comparing with `isMine`.
 */
export async function projectionChecker(
  storage: Storage,
  isMine: (threadId: string) => boolean,
): Promise<ProjectionChecker> {
  if (!storage.hasProjections()) return onlyFinding();
  const projections = await storage.projections();
  try {
    // Counted first, so that every thread in the count lies before the cursor.
    const { threads } = await projections.totals(EVERY_THREAD);
    const start = { threads, ...(await projections.progress()) };
    return (await isOnLog(storage.store, start.cursor))
      ? checkerOn(storage, projections, start, isMine)
      : onlyFinding(FOREIGN);
  } catch (error) {
    if (isDamaged(error)) return onlyFinding(ALTERED);
    throw error;
  }
}
