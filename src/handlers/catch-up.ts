import { setImmediate as nextTurn } from "node:timers/promises";
import { isErased } from "../domain/thread.js";
import { unseal } from "../integrity/seal.js";
import type { EventStore, PlacedEvent } from "../stores/store.js";
import { type Background, inBackground } from "../stores/views/background.js";
import { rowsOf, toSave } from "../stores/views/rows.js";
import type { SavedThread } from "../stores/views/save.js";
import type { Progress, Views } from "../stores/views/views.js";
import { loadEvents, type OnProgress, type Storage } from "./storage.js";

/** About this much text is projected in one step, which is as long as the event loop has to wait. */
const STEP_CHARACTERS = 1_000_000;
const USUAL_EVENT_CHARACTERS = 2000;
/** A pass that has taken this many steps is long enough to repay starting a second thread. */
const STEPS_ALONE = 4;

export function byThread(batch: readonly PlacedEvent[]): Map<string, PlacedEvent[]> {
  const touched = new Map<string, PlacedEvent[]>();
  for (const event of batch) touched.get(event.threadId)?.push(event) ?? touched.set(event.threadId, [event]);
  return touched;
}

/** Each thread that these events touch, as it stood after the last of them. */
function threadsAfter(store: EventStore, step: readonly PlacedEvent[]): Promise<SavedThread[]> {
  return Promise.all(
    [...byThread(step)].map(async ([threadId, sealed]) => {
      const whole = sealed[0]?.seq === 0 ? sealed.map(unseal) : undefined;
      const events = whole && !isErased(whole) ? whole : await loadEvents(store, threadId);
      return toSave(rowsOf(events.slice(0, (sealed.at(-1) as PlacedEvent).seq + 1)));
    }),
  );
}

function stepFrom(batch: readonly PlacedEvent[], start: number): PlacedEvent[] {
  const touched = new Set<string>();
  let [end, characters] = [start, 0];
  for (; end < batch.length && characters < STEP_CHARACTERS; end++) {
    const { threadId, seq, text = "" } = batch[end] as PlacedEvent;
    // A thread that began before this step is read again from its start.
    characters += text.length + (touched.has(threadId) ? 0 : seq * USUAL_EVENT_CHARACTERS);
    touched.add(threadId);
  }
  return batch.slice(start, end);
}

/** Views that were made from another log, such as a file that has since been replaced, fail this. */
export const isOnLog = async (store: EventStore, { position, hash }: Progress): Promise<boolean> =>
  position === null || (await store.hashAt(position)) === hash;

/**
 * One pass to the end of the log, which passes over what other processes take in meanwhile. It resolves to the
 * generation of views that have caught up, or to nothing if they were reset.
 */
export async function catchUp(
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
        // This step is projected while the one before is being saved.
        const [threads] = await Promise.all([threadsAfter(store, step), saving, nextTurn()]);
        if (steps++ === STEPS_ALONE && filePrefix !== undefined && !views.inMemory())
          background = inBackground(filePrefix);
        reached = from + step.length;
        const to = { generation, events: reached, position: last.position, hash: last.hash };
        saving = (background ?? views).advance(from, to, threads);
        // Its failure is thrown where it is awaited.
        saving.catch(() => {});
        await nextTurn();
      }
      scanned += batch.length;
      onProgress?.(scanned - start.events);
    }
    await saving;
    // Only once the views have doubled, so that it never costs more than a small part of building them.
    if (scanned >= start.events * 2) await background?.compact();
  } finally {
    await saving?.catch(() => {});
    await background?.close();
  }
  return scanned === start.events || views.progress().events >= scanned ? generation : undefined;
}
