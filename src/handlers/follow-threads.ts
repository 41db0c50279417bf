import type { LedgerEvent } from "../domain/facts.js";
import { type SealedEvent, unseal } from "../integrity/seal.js";
import type { Cursor, EventStore } from "../stores/store.js";
import { backoff, pause } from "./pause.js";
import { overwriteRegister } from "./storage.js";
import { cursorAt, isOnLog, subscribe } from "./subscription.js";

type Facts = LedgerEvent["facts"];

/** Someone with work to do on a few of the ledger's threads, for a part of their lives. */
export interface Follower {
  /** The register that holds which threads those are, so that a start need not read the whole log. */
  readonly register: string;
  /** Asked of each thread's first event. */
  picks(facts: Facts): boolean;
  /** Asked of each event of a picked thread, until it says no. */
  keeps(facts: Facts): boolean;
  /** `changed` are the kept threads that are new, or that have had an event on or after closing. */
  onChange(changed: readonly string[], dropped: readonly string[]): void;
  onError(error: unknown): void;
}

/** The threads that were kept at a cursor. Whichever server saved it last, it is true of that cursor. */
interface Snapshot {
  readonly cursor?: Cursor | undefined;
  readonly threads: readonly string[];
}

const SAVE_EVERY_MS = 5000;

/** A damaged event, which `verify` reports, holds up no other thread. */
function factsOf(sealed: SealedEvent): Facts | undefined {
  try {
    return unseal(sealed).facts;
  } catch {
    return undefined;
  }
}

/** Follows the log from the last snapshot until `stop` aborts. It takes no lease, and never rejects. */
export async function followThreads(store: EventStore, follower: Follower, stop: AbortSignal): Promise<void> {
  const { register } = follower;
  let kept: Set<string> | undefined;
  let [cursor, saved]: (Cursor | undefined)[] = [];
  let [savedAt, failures] = [0, 0];

  async function load(): Promise<Set<string>> {
    const snapshot: Snapshot = JSON.parse((await store.readRegister(register))?.value ?? '{"threads":[]}');
    if (!(await isOnLog(store, snapshot.cursor))) return new Set();
    cursor = saved = snapshot.cursor;
    follower.onChange(snapshot.threads, []);
    return new Set(snapshot.threads);
  }

  async function save(): Promise<void> {
    if (cursor === saved) return;
    [saved, savedAt] = [cursor, performance.now()];
    const value = JSON.stringify({ cursor, threads: [...(kept ?? [])] } satisfies Snapshot);
    await overwriteRegister(store, register, value);
  }

  while (!stop.aborted) {
    try {
      kept ??= await load();
      for await (const batch of subscribe(store, { after: cursor?.position, withText: false }, stop)) {
        const [changed, dropped] = [new Set<string>(), [] as string[]];
        for (const event of batch) {
          const { threadId, seq } = event;
          cursor = cursorAt(event);
          const facts = (seq === 0 || kept.has(threadId)) && factsOf(event);
          if (!facts || (seq === 0 && !follower.picks(facts))) continue;
          if (!follower.keeps(facts)) {
            changed.delete(threadId);
            if (kept.delete(threadId)) dropped.push(threadId);
          } else if (seq === 0 || facts.status !== "open") for (const set of [kept, changed]) set.add(threadId);
        }
        follower.onChange([...changed], dropped);
        failures = 0;
        if (performance.now() - savedAt > SAVE_EVERY_MS) await save();
      }
    } catch (error) {
      if (failures === 0) follower.onError(error);
      await pause(backoff(failures++), stop);
    }
  }
  await save().catch(() => {});
}
