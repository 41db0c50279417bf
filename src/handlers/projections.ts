// The projections as a subscriber to the log. Their cursor is stored with their rows, in the same transaction.
import { setImmediate as nextTurn } from "node:timers/promises";
import { refuse } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { isErased } from "../domain/thread.js";
import { type SealedEvent, unseal, withoutErasedText } from "../integrity/seal.js";
import { type IndexedThread, rowsOf, wordsOf } from "../projections/rows.js";
import type { Projections } from "../stores/projections.js";
import type { EventStore, PlacedEvent } from "../stores/store.js";
import { CHARACTERS_A_TURN, mapEvents, type OnProgress, type Storage, sizeOf } from "./storage.js";
import { cursorAt, isOnLog, subscribe } from "./subscription.js";

const READS_AT_ONCE = 8;
const MOST_REMEMBERED = 50_000;
const READER_WAIT_MS = 3000;
const MOST_RESTARTS = 50;
const EVENTS_WORTH_COMPACTING = 20_000;
const MOST_LAG = 3000;

async function project(sealed: readonly SealedEvent[]): Promise<IndexedThread> {
  const events = withoutErasedText(await mapEvents(sealed, unseal));
  const erased = isErased(events);
  const words = erased ? [] : await mapEvents(sealed, (_, seq) => wordsOf(events[seq] as LedgerEvent));
  return { ...rowsOf(events), erased, words };
}

/**
 * Projects the threads of a first part of these events, and says how many events that was. Each thread is taken whole
 * as it stands now, and `lengths` remembers it, so that its later events cost nothing.
 */
async function projectStep(
  store: EventStore,
  events: readonly PlacedEvent[],
  lengths: Map<string, number>,
): Promise<[count: number, threads: IndexedThread[]]> {
  const threads: IndexedThread[] = [];
  let [count, characters] = [0, 0];
  while (count < events.length && characters < CHARACTERS_A_TURN) {
    const due = new Map<string, number>();
    for (; count < events.length && due.size < READS_AT_ONCE; count++) {
      const { threadId, seq } = events[count] as PlacedEvent;
      if ((lengths.get(threadId) ?? 0) <= seq) due.set(threadId, seq);
    }
    const read = await Promise.all([...due.keys()].map((threadId) => store.readThread(threadId)));
    for (const [place, [threadId, seq]] of [...due].entries()) {
      const sealed = read[place] as SealedEvent[];
      if ((sealed.at(-1)?.seq ?? -1) < seq)
        refuse("STORE_DAMAGED", `Event ${seq} of thread ${threadId} cannot be found. Run council verify.`);
      threads.push(await project(sealed));
      lengths.set(threadId, sealed.length);
      for (const event of sealed) characters += sizeOf(event);
    }
  }
  return [count, threads];
}

/** Whoever erased has purged already, unless that was on another machine or on a copy of the ledger. */
async function purgeIfFree(projections: Projections): Promise<void> {
  if (await projections.needsPurge?.()) await projections.purge?.(0).catch(() => {});
}

/**
 * One pass to the end of the log, which passes over what other processes take in meanwhile. It resolves to the
 * generation that has caught up, or to nothing if the projections were reset.
 */
async function catchUp(
  store: EventStore,
  projections: Projections,
  onProgress?: OnProgress,
): Promise<string | undefined> {
  const start = await projections.progress();
  const { generation, cursor } = start;
  if (!(await isOnLog(store, cursor))) return void (await projections.reset());
  await purgeIfFree(projections);
  const lengths = new Map<string, number>();
  let [scanned, reached] = [start.events, start.events];
  let saving = Promise.resolve(true);

  /** Waits for the last step. If another process was there first, it goes on from where that one is. */
  async function wasSaved(): Promise<boolean> {
    if (await saving) return true;
    const now = await projections.progress();
    reached = now.generation === generation ? now.events : -1;
    saving = Promise.resolve(true);
    lengths.clear();
    return false;
  }

  try {
    for await (const batch of subscribe(store, { after: cursor?.position, withText: false, withRecord: false })) {
      while (reached < scanned + batch.length) {
        if (reached < scanned) return undefined;
        const rest = batch.slice(reached - scanned);
        // This step is projected while the one before is being saved.
        const [count, threads] = await projectStep(store, rest, lengths);
        if (!(await wasSaved())) continue;
        const to = { generation, events: reached + count, cursor: cursorAt(rest[count - 1] as PlacedEvent) };
        saving = projections.advance(reached, to, threads);
        // Its failure is thrown where it is awaited.
        saving.catch(() => {});
        reached = to.events;
        await nextTurn();
      }
      scanned += batch.length;
      if (lengths.size > MOST_REMEMBERED) lengths.clear();
      onProgress?.(scanned - start.events);
    }
    await wasSaved();
  } finally {
    await saving.catch(() => {});
  }
  if (reached < scanned) return undefined;
  // Only once they have doubled, so that it never costs more than a small part of building them.
  if (scanned > start.events * 2 + EVENTS_WORTH_COMPACTING) await projections.compact?.();
  if (scanned > start.events) await purgeIfFree(projections);
  return generation;
}

const passes = new WeakMap<Projections, { begun: boolean; ended: Promise<string | undefined> }>();

/** One pass runs at a time, and all who ask before the next one begins share it. */
function nextPass(store: EventStore, projections: Projections, onProgress?: OnProgress): Promise<string | undefined> {
  const last = passes.get(projections);
  if (last && !last.begun) return last.ended;
  const begin = (): Promise<string | undefined> => {
    pass.begun = true;
    return catchUp(store, projections, onProgress);
  };
  const pass = { begun: false, ended: (last?.ended ?? Promise.resolve()).then(begin, begin) };
  passes.set(projections, pass);
  return pass.ended;
}

/** Asks projections that hold everything acknowledged before now. It asks again if they were reset meanwhile. */
export async function queryProjections<Result>(
  storage: Storage,
  query: (projections: Projections) => Promise<Result>,
  onProgress?: OnProgress,
): Promise<Result> {
  const projections = await storage.projections();
  for (let restarts = 0; restarts < MOST_RESTARTS; restarts++) {
    const generation = await nextPass(storage.store, projections, onProgress);
    if (generation === undefined) continue;
    const result = await query(projections);
    if ((await projections.progress()).generation === generation) return result;
  }
  return refuse("STORE_UNAVAILABLE", "The projections keep being rebuilt or damaged. Try again.");
}

export const updateProjections = (storage: Storage, onProgress?: OnProgress): Promise<void> =>
  queryProjections(storage, async () => {}, onProgress);

/**
 * For a busy writer, which tells it of each commit. Projections that are in use then never fall far behind, so no
 * query, erasure or lookup has much to catch up on. A failure shows again in the next query.
 */
export function keepingUp(storage: Storage): (stored: number) => void {
  let [lag, isAtWork] = [0, false];
  return (stored) => {
    lag += stored;
    if (lag < MOST_LAG || isAtWork) return;
    lag = 0;
    if (!storage.hasProjections()) return;
    isAtWork = true;
    void Promise.allSettled([updateProjections(storage)]).then(() => (isAtWork = false));
  };
}

/**
 * Leaves no word of an erased thread in any file of the projections. False if a reader prevents it; it can be repeated
 * whenever it was stopped. The store must have destroyed the text first, or a rebuild could copy it in again.
 */
export const purgeProjections = async (storage: Storage): Promise<boolean> =>
  !storage.hasProjections() || queryProjections(storage, async ({ purge }) => purge?.(READER_WAIT_MS) ?? true);

export interface Rebuilt {
  readonly ok: true;
  readonly threads: number;
  readonly events: number;
}

export async function rebuild(storage: Storage, onProgress?: OnProgress): Promise<Rebuilt> {
  await (await storage.projections()).reset();
  const count = async (projections: Projections): Promise<Rebuilt> => ({
    ok: true,
    threads: (await projections.totals({ labels: [], words: [] })).threads,
    events: (await projections.progress()).events,
  });
  return queryProjections(storage, count, onProgress);
}
