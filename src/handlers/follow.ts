import type { LedgerEvent } from "../domain/facts.js";
import { unseal } from "../integrity/seal.js";
import type { Connection } from "../stores/sqlite/connection.js";
import type { EventStore, PlacedEvent } from "../stores/store.js";
import type { Progress, Views } from "../stores/views/views.js";
import { loadEvents, type OnProgress, type Storage } from "./storage.js";

/** Each thread that a batch touches, from its first event on. */
function threadsIn(store: EventStore, batch: readonly PlacedEvent[]): Promise<LedgerEvent[][]> {
  const touched = new Map<string, PlacedEvent[]>();
  for (const event of batch) touched.get(event.threadId)?.push(event) ?? touched.set(event.threadId, [event]);
  return Promise.all(
    [...touched].map(async ([threadId, sealed]) => {
      const events = sealed[0]?.seq === 0 ? sealed.map(unseal) : undefined;
      return events && events.at(-1)?.kind !== "council_erased" ? events : loadEvents(store, threadId);
    }),
  );
}

/** One pass to the end of the log. It gives up if another process moves the views meanwhile. */
async function follow(store: EventStore, views: Views, onProgress?: OnProgress): Promise<Progress | undefined> {
  let progress = views.progress();
  if (progress.position !== null && (await store.hashAt(progress.position)) !== progress.hash) {
    // These views were made from another log, such as a file that has since been replaced.
    views.reset();
    return undefined;
  }
  let done = 0;
  for await (const batch of store.readAll({ after: progress.position ?? undefined, withText: true })) {
    const { position, hash } = batch.at(-1) as PlacedEvent;
    if (!views.advance(progress, { position, hash }, await threadsIn(store, batch))) return undefined;
    progress = { ...progress, position, hash };
    done += batch.length;
    onProgress?.(done);
  }
  return progress;
}

/** Runs a query on views that hold everything acknowledged before it was asked. */
export async function queryViews<Result>(
  storage: Storage,
  query: (db: Connection) => Result,
  onProgress?: OnProgress,
): Promise<Result> {
  const views = await storage.views();
  for (;;) {
    const progress = await follow(storage.store, views, onProgress);
    const answer = progress && views.read(progress.generation, query);
    if (answer) return answer.result;
  }
}

export interface Rebuilt {
  readonly ok: true;
  readonly threads: number;
  readonly events: number;
}

export async function rebuild(storage: Storage, onProgress?: OnProgress): Promise<Rebuilt> {
  (await storage.views()).reset();
  const count = (db: Connection): Omit<Rebuilt, "ok"> =>
    db.prepare("SELECT count(*) AS threads, coalesce(sum(events), 0) AS events FROM threads").get() as Omit<
      Rebuilt,
      "ok"
    >;
  return { ok: true, ...(await queryViews(storage, count, onProgress)) };
}
