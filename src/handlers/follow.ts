import { setImmediate as nextTurn } from "node:timers/promises";
import { refuse } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { unseal } from "../integrity/seal.js";
import type { Connection } from "../stores/sqlite/connection.js";
import type { EventStore, PlacedEvent } from "../stores/store.js";
import { type Background, inBackground } from "../stores/views/background.js";
import { totalsIn } from "../stores/views/compare.js";
import { anyFileAt, viewsPath } from "../stores/views/file.js";
import { rowsOf, toSave } from "../stores/views/rows.js";
import type { SavedThread } from "../stores/views/save.js";
import type { Progress, Views } from "../stores/views/views.js";
import { loadEvents, type OnProgress, type Storage } from "./storage.js";

/** About this much text is indexed in one go, which is as long as the event loop has to wait. */
const STEP_CHARACTERS = 2_000_000;
/** A pass that has taken this many steps is long enough to repay starting a second thread. */
const STEPS_ALONE = 3;
/** Views of fewer events are rewritten faster than a second thread starts. */
const FEW_EVENTS = 5000;
const READER_WAIT_MS = 3000;
const MOST_RESTARTS = 50;

export function byThread(batch: readonly PlacedEvent[]): Map<string, PlacedEvent[]> {
  const touched = new Map<string, PlacedEvent[]>();
  for (const event of batch) touched.get(event.threadId)?.push(event) ?? touched.set(event.threadId, [event]);
  return touched;
}

/** Each thread that these events touch, as it stood after the last of them. */
function rowsAfter(store: EventStore, step: readonly PlacedEvent[]): Promise<SavedThread[]> {
  return Promise.all(
    [...byThread(step)].map(async ([threadId, sealed]) => {
      const whole: LedgerEvent[] | undefined = sealed[0]?.seq === 0 ? sealed.map(unseal) : undefined;
      if (whole && whole.at(-1)?.kind !== "council_erased") return toSave(rowsOf(whole));
      return toSave(rowsOf((await loadEvents(store, threadId)).slice(0, (sealed.at(-1) as PlacedEvent).seq + 1)));
    }),
  );
}

function stepFrom(batch: readonly PlacedEvent[], start: number): PlacedEvent[] {
  let [end, characters] = [start, 0];
  while (end < batch.length && characters < STEP_CHARACTERS) characters += batch[end++]?.text?.length ?? 0;
  return batch.slice(start, end);
}

/** Views that were made from another log, such as a file that has since been replaced, fail this. */
export const isOnLog = async (store: EventStore, { position, hash }: Progress): Promise<boolean> =>
  position === null || (await store.hashAt(position)) === hash;

/** One pass to the end of the log. It passes over what other processes take in meanwhile, and gives up after a reset. */
async function follow(
  { store, filePrefix }: Storage,
  views: Views,
  onProgress?: OnProgress,
): Promise<string | undefined> {
  const start = views.progress();
  const { generation } = start;
  if (!(await isOnLog(store, start))) return void (await views.reset());
  let [scanned, reached, steps] = [start.events, start.events, 0];
  let background: Background | undefined;
  let saving: Promise<void> | undefined;
  try {
    for await (const batch of store.readAll({ after: start.position ?? undefined, withText: true })) {
      for (;;) {
        const now = views.progress();
        if (now.generation !== generation) return undefined;
        const from = Math.max(reached, now.events);
        const step = stepFrom(batch, from - scanned);
        const last = step.at(-1);
        if (!last) break;
        // The next step is worked out while the last is being saved.
        const [threads] = await Promise.all([rowsAfter(store, step), saving, nextTurn()]);
        if (steps++ === STEPS_ALONE && filePrefix !== undefined && !views.inMemory())
          background = inBackground(filePrefix);
        reached = from + step.length;
        saving = (background ?? views).advance(
          from,
          { generation, events: reached, position: last.position, hash: last.hash },
          threads,
        );
        await Promise.race([saving, nextTurn()]);
        if (!background) await nextTurn();
      }
      scanned += batch.length;
      onProgress?.(scanned - start.events);
    }
    await saving;
  } finally {
    await saving?.catch(() => {});
    await background?.close();
  }
  return scanned === start.events || views.progress().events >= scanned ? generation : undefined;
}

async function scrub({ filePrefix }: Storage, views: Views, wait: number): Promise<boolean> {
  if (filePrefix === undefined || views.inMemory() || views.progress().events < FEW_EVENTS) return views.scrub(wait);
  const background = inBackground(filePrefix);
  return background.scrub(wait).finally(background.close);
}

async function catchUp(storage: Storage, views: Views, onProgress?: OnProgress): Promise<string | undefined> {
  const generation = await follow(storage, views, onProgress);
  // Every machine has views of its own of a server's log, and whoever erases can purge only the nearest.
  if (storage.remote && !views.inMemory() && views.needsScrub()) await scrub(storage, views, 0);
  return generation;
}

const passes = new WeakMap<Views, Promise<unknown>>();

/** Asks views that hold everything acknowledged before now. `ask` gives nothing if they were reset in between. */
export async function askViews<Answer>(
  storage: Storage,
  ask: (views: Views, generation: string) => Answer | undefined,
  onProgress?: OnProgress,
): Promise<Answer> {
  const views = await storage.views();
  for (let restarts = 0; restarts < MOST_RESTARTS; restarts++) {
    // One pass at a time, or a server's requests would all do the same work.
    const next = (): Promise<string | undefined> => catchUp(storage, views, onProgress);
    const pass = passes.get(views)?.then(next, next) ?? next();
    passes.set(views, pass);
    const generation = await pass;
    const answer = generation === undefined ? undefined : ask(views, generation);
    if (answer !== undefined) return answer;
  }
  return refuse("STORE_UNAVAILABLE", "The projections keep being rebuilt or damaged. Try again.");
}

/** Runs a query on views that hold everything acknowledged before it was asked. */
export const queryViews = async <Result>(
  storage: Storage,
  query: (db: Connection) => Result,
  onProgress?: OnProgress,
): Promise<Result> =>
  (await askViews(storage, (views, generation) => views.read(generation, query), onProgress)).result;

/** Whether anyone has begun to build views. Those in memory cost nothing to open, and may be in use. */
export const hasViews = ({ filePrefix }: Storage): boolean =>
  filePrefix === undefined || anyFileAt(viewsPath(filePrefix));

/**
 * Leaves no word of an erased thread in any file of the views. False if a reader prevents it; it can be repeated
 * whenever it was stopped. The store must have destroyed the text first, or a rebuild could copy it in again.
 */
export async function purgeViews(storage: Storage, onProgress?: OnProgress): Promise<boolean> {
  if (!hasViews(storage)) return true;
  // A rebuild that has just begun has not met the erasure yet, though its free pages may hold the words.
  const needsScrub = (views: Views, generation: string): boolean | undefined =>
    views.read(generation, views.needsScrub)?.result;
  return !(await askViews(storage, needsScrub, onProgress)) || scrub(storage, await storage.views(), READER_WAIT_MS);
}

export interface Rebuilt {
  readonly ok: true;
  readonly threads: number;
  readonly events: number;
}

export async function rebuild(storage: Storage, onProgress?: OnProgress): Promise<Rebuilt> {
  await (await storage.views()).reset();
  return { ok: true, ...(await queryViews(storage, totalsIn, onProgress)) };
}
