import { refuse } from "../domain/errors.js";
import type { Connection } from "../stores/sqlite/connection.js";
import { inBackground } from "../stores/views/background.js";
import { totalsIn } from "../stores/views/compare.js";
import { anyFileAt, viewsPath } from "../stores/views/file.js";
import type { Views } from "../stores/views/views.js";
import { catchUp } from "./catch-up.js";
import type { OnProgress, Storage } from "./storage.js";

/** Views of fewer events are rewritten faster than a second thread starts. */
const FEW_EVENTS = 5000;
const READER_WAIT_MS = 3000;
const MOST_RESTARTS = 50;

async function scrub({ filePrefix }: Storage, views: Views, wait: number): Promise<boolean> {
  if (filePrefix === undefined || views.inMemory() || views.progress().events < FEW_EVENTS) return views.scrub(wait);
  const background = inBackground(filePrefix);
  return background.scrub(wait).finally(background.close);
}

async function follow(storage: Storage, views: Views, onProgress?: OnProgress): Promise<string | undefined> {
  const generation = await catchUp(storage, views, onProgress);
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
    const next = (): Promise<string | undefined> => follow(storage, views, onProgress);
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
