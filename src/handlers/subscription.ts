import { setImmediate as nextTurn } from "node:timers/promises";
import type { Cursor, EventStore, PlacedEvent, Scan } from "../stores/store.js";

const POLL_MS = 50;

/** One store's waiting subscribers, each with the position that it has reached. They share one poll. */
type Waiting = Map<() => void, string | undefined>;

const waitingOn = new WeakMap<EventStore, Waiting>();

/** The writer calls this after an append, so that this process's subscribers need not wait for the poll. */
export function wakeSubscribers(store: EventStore): void {
  for (const wake of [...(waitingOn.get(store)?.keys() ?? [])]) wake();
}

function startPolling(store: EventStore): Waiting {
  const subscribers: Waiting = new Map();
  let asking = false;
  async function poll(): Promise<void> {
    if (asking) return;
    asking = true;
    // A failure wakes everyone, and each meets it in its own read.
    const head = await store.head().catch(() => null);
    asking = false;
    for (const [wake, reached] of [...subscribers]) if (reached !== head) wake();
  }
  const timer = setInterval(() => {
    if (subscribers.size > 0) return void poll();
    clearInterval(timer);
    waitingOn.delete(store);
  }, POLL_MS);
  return subscribers;
}

function logGrowsPast(store: EventStore, reached: string | undefined, signal: AbortSignal): Promise<void> {
  const subscribers = waitingOn.getOrInsertComputed(store, startPolling);
  return new Promise((resolve) => {
    const wake = (): void => {
      subscribers.delete(wake);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    subscribers.set(wake, reached);
    signal.addEventListener("abort", wake);
  });
}

/**
 * The one way to follow the log: every event after `scan.after`, in order and at the reader's own pace. With a signal
 * it waits for new events until that aborts. Without one it ends at the events that were stored when it began.
 */
export async function* subscribe(
  store: EventStore,
  scan: Scan,
  until?: AbortSignal,
): AsyncGenerator<readonly PlacedEvent[]> {
  let { after } = scan;
  while (!until?.aborted) {
    const from = after;
    for await (const batch of store.readAll({ ...scan, after })) {
      if (batch.length === 0) continue;
      after = batch.at(-1)?.position;
      yield batch;
      // A long catch-up must leave room for commands and requests.
      await nextTurn();
      if (until?.aborted) return;
    }
    if (!until) return;
    if (after === from && !until.aborted) await logGrowsPast(store, after, until);
  }
}

export const cursorAt = ({ position, hash }: Cursor): Cursor => ({ position, hash });

/** False for a cursor from another log, such as a file that has since been replaced. */
export const isOnLog = async (store: EventStore, cursor: Cursor | undefined): Promise<boolean> =>
  cursor === undefined || (await store.hashAt(cursor.position)) === cursor.hash;

/** The last event's place, or nothing in an empty log. */
export async function headCursor(store: EventStore): Promise<Cursor | undefined> {
  const position = await store.head();
  return position === undefined ? undefined : { position, hash: (await store.hashAt(position)) ?? "" };
}
