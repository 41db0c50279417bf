import { randomUUID } from "node:crypto";
import type { Cursor, EventStore, PlacedEvent } from "../stores/store.js";
import { pause } from "./pause.js";
import { cursorAt, headCursor, isOnLog, subscribe } from "./subscription.js";

/** A subscriber whose cursor is in the store. Of the processes that run one name, a lease lets one work at a time. */
export interface NamedSubscriber {
  /** The register that holds the cursor and the lease. */
  readonly name: string;
  /** Where it starts if it has no cursor in this log yet. */
  readonly startAt: "beginning" | "head";
  readonly withText: boolean;
  /**
   * Each event comes at least once: the cursor passes a batch only when this resolves, or as far as `done` was told.
   * `signal` aborts on a stop, and when the lease is lost.
   */
  handle(batch: readonly PlacedEvent[], signal: AbortSignal, done: (event: PlacedEvent) => void): Promise<void>;
  /** Told of each failure, the store's or `handle`'s. The work is then retried with backoff. */
  onError(error: unknown): void;
  /** How long a holder may be silent before another takes over. */
  readonly leaseMs?: number | undefined;
}

const LEASE_MS = 6000;
/** A save is a durable write, so a busy subscriber does not make one for every batch. */
const SAVE_EVERY_MS = 250;
const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 30_000;

interface Saved {
  readonly cursor: Cursor | undefined;
  readonly holder: string | undefined;
  readonly revision: number;
}

async function readSaved(store: EventStore, name: string): Promise<Saved> {
  const { value = "{}", revision = 0 } = (await store.readRegister(name)) ?? {};
  const { position, hash, holder } = JSON.parse(value);
  return { cursor: position === undefined ? undefined : { position, hash }, holder, revision };
}

/** Runs until `stop` aborts, and then saves its cursor and gives up the lease. It never rejects. */
export async function runSubscriber(store: EventStore, subscriber: NamedSubscriber, stop: AbortSignal): Promise<void> {
  const { name, startAt, withText, leaseMs = LEASE_MS } = subscriber;
  const me = randomUUID();
  let failures = 0;

  /** A lease has run out once its revision has stood still by this process's own clock, so clocks need not agree. */
  async function whenFree(): Promise<Saved | undefined> {
    for (let seen = { revision: 0, at: 0 }; !stop.aborted; await pause(leaseMs / 24, stop)) {
      const saved = await readSaved(store, name);
      if (saved.revision !== seen.revision) seen = { revision: saved.revision, at: performance.now() };
      if (saved.holder === undefined || saved.holder === me || performance.now() - seen.at > leaseMs) return saved;
    }
    return undefined;
  }

  async function hold({ cursor, revision }: Saved): Promise<void> {
    if (revision === 0 || !(await isOnLog(store, cursor)))
      cursor = startAt === "head" ? await headCursor(store) : undefined;
    const lost = new AbortController();
    const signal = AbortSignal.any([stop, lost.signal]);
    let saving = Promise.resolve();
    let savedAt = 0;
    function save(holder: string | undefined): Promise<void> {
      savedAt = performance.now();
      saving = saving
        .then(async () => {
          if (lost.signal.aborted) return;
          if (!(await store.writeRegister(name, JSON.stringify({ ...cursor, holder }), revision++))) lost.abort();
        })
        .catch((error) => lost.abort({ error }));
      return saving;
    }
    function done(event: PlacedEvent): void {
      [cursor, failures] = [cursorAt(event), 0];
      if (performance.now() - savedAt > SAVE_EVERY_MS) void save(me);
    }

    await save(me);
    const renewal = setInterval(save, leaseMs / 3, me);
    try {
      for await (const batch of subscribe(store, { after: cursor?.position, withText }, signal)) {
        await subscriber.handle(batch, signal, done);
        // A handler that was told to stop may have left part of the batch undone.
        if (!signal.aborted) done(batch.at(-1) as PlacedEvent);
      }
    } finally {
      clearInterval(renewal);
      await save(undefined);
    }
    if (lost.signal.reason?.error) throw lost.signal.reason.error;
  }

  while (!stop.aborted) {
    try {
      const saved = await whenFree();
      if (saved) await hold(saved);
    } catch (error) {
      if (stop.aborted) return;
      subscriber.onError(error);
      await pause(Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS), stop);
    }
  }
}

/** How many events a named subscriber has yet to pass. */
export const lagOf = async (store: EventStore, name: string): Promise<number> =>
  countAfter(store, (await readSaved(store, name)).cursor);

/** How many events follow a cursor, counted up to `most`. */
export async function countAfter(store: EventStore, cursor: Cursor | undefined, most = 100_000): Promise<number> {
  let lag = 0;
  for await (const batch of subscribe(store, { after: cursor?.position, withText: false, withRecord: false })) {
    lag += batch.length;
    if (lag >= most) return most;
  }
  return lag;
}
