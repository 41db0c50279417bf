import { setTimeout as sleep } from "node:timers/promises";
import type { LedgerEvent } from "../domain/facts.js";
import { cursorAt, isOnLog, subscribe } from "../handlers/subscription.js";
import { type SealedEvent, unseal } from "../integrity/seal.js";
import type { Cursor, EventStore } from "../stores/store.js";

export interface Listener {
  onChange(opened: readonly string[], closed: readonly string[]): void;
  onError(error: unknown): void;
}

/** The threads to be run that were open at a cursor. Whichever server saved it last, it is true of that cursor. */
interface Snapshot {
  readonly cursor?: Cursor | undefined;
  readonly threads: readonly string[];
}

const REGISTER = "open-councils";
const SAVE_EVERY_MS = 5000;
const LONGEST_RETRY_MS = 5000;

/** A damaged event, which `verify` reports, holds up no other council. */
function readable(sealed: SealedEvent): Partial<LedgerEvent> {
  try {
    return unseal(sealed);
  } catch {
    return {};
  }
}

/** Follows the log from the last snapshot, and tells which threads that are to be run open and close. */
export async function followOpenCouncils(store: EventStore, listener: Listener, stop: AbortSignal): Promise<void> {
  let open: Set<string> | undefined;
  let [cursor, saved]: (Cursor | undefined)[] = [];
  let [savedAt, failures] = [0, 0];

  async function load(): Promise<Set<string>> {
    const snapshot: Snapshot = JSON.parse((await store.readRegister(REGISTER))?.value ?? '{"threads":[]}');
    if (!(await isOnLog(store, snapshot.cursor))) return new Set();
    cursor = saved = snapshot.cursor;
    listener.onChange(snapshot.threads, []);
    return new Set(snapshot.threads);
  }

  async function save(): Promise<void> {
    if (cursor === saved) return;
    [saved, savedAt] = [cursor, performance.now()];
    const value = JSON.stringify({ cursor, threads: [...(open ?? [])] } satisfies Snapshot);
    await store.writeRegister(REGISTER, value, (await store.readRegister(REGISTER))?.revision ?? 0);
  }

  while (!stop.aborted) {
    try {
      open ??= await load();
      for await (const batch of subscribe(store, { after: cursor?.position, withText: false }, stop)) {
        const [opened, closed] = [new Set<string>(), [] as string[]];
        for (const event of batch) {
          const { threadId, seq } = event;
          cursor = cursorAt(event);
          const { facts } = seq === 0 || open.has(threadId) ? readable(event) : {};
          // Under rules 1 only the text says whether it is to be run. Nobody asked to pay for a fork or an import.
          const toRun = facts?.run === true || (facts?.rules === 1 && !facts.origin);
          if (facts?.status === "open" && seq === 0 && toRun) for (const set of [open, opened]) set.add(threadId);
          else if (facts && facts.status !== "open" && open.delete(threadId) && !opened.delete(threadId))
            closed.push(threadId);
        }
        listener.onChange([...opened], closed);
        failures = 0;
        if (performance.now() - savedAt > SAVE_EVERY_MS) await save();
      }
    } catch (error) {
      if (failures === 0) listener.onError(error);
      await sleep(Math.min(100 * 2 ** failures++, LONGEST_RETRY_MS), undefined, { signal: stop }).catch(() => {});
    }
  }
  await save().catch(() => {});
}
