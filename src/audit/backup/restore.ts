import { refuse } from "../../domain/errors.js";
import { createWriter } from "../../handlers/commands/writer.js";
import type { OnProgress, Storage } from "../../handlers/storage.js";
import { isOnLog } from "../../handlers/subscription.js";
import type { StagedEvent, Staging } from "../../stores/scratch/staging.js";
import { NoKeyError } from "../../stores/storage.js";
import type { EventStore, PlacedEvent } from "../../stores/store.js";
import { lastSigned } from "../checkpoints/last-signed.js";
import { signLog } from "../checkpoints/signing.js";
import { createEraser } from "../erasure/eraser.js";
import type { CheckedBackup } from "./check-backup.js";

export interface Restored {
  readonly ok: true;
  readonly threads: number;
  readonly events: number;
  /** How many of the events the store did not hold yet. */
  readonly added: number;
  /** How many of them the checkpoint that was given covers. */
  readonly sealed: number;
  /** The size of a checkpoint that was signed in this place before, and that the backup does not reach. */
  readonly setBackFrom?: number;
}

const MOST_RECORD_CHARACTERS = 384 * 1024;
const MOST_TEXT_CHARACTERS = 8 * 1024 * 1024;

const notItsBeginning = (why: string): never =>
  refuse(
    "INVALID_INPUT",
    `The store is neither empty nor the beginning of this backup: ${why}. Restore into a new store.`,
  );

const isSame = (held: PlacedEvent, { hash, record, text, salt }: StagedEvent): boolean =>
  held.hash === hash && held.record === record && (text === undefined || (held.text === text && held.salt === salt));

/** How many of the backup's events the store holds already. */
async function eventsHeld(store: EventStore, staging: Staging): Promise<number> {
  using backup = Iterator.from(staging.from(0));
  let held = 0;
  for await (const batch of store.readAll({ withText: true })) {
    for (const event of batch) {
      const { done, value } = backup.next();
      if (done) notItsBeginning("it holds more events");
      else if (!isSame(event, value)) notItsBeginning(`it differs at line ${value.line}`);
    }
    held += batch.length;
  }
  return held;
}

function* inBatches(events: Iterable<StagedEvent>): Generator<StagedEvent[]> {
  let [batch, records, texts] = [[] as StagedEvent[], 0, 0];
  for (const event of events) {
    batch.push(event);
    records += event.record.length;
    texts += event.text?.length ?? 0;
    if (records < MOST_RECORD_CHARACTERS && texts < MOST_TEXT_CHARACTERS) continue;
    yield batch;
    [batch, records, texts] = [[], 0, 0];
  }
  if (batch.length > 0) yield batch;
}

/** Appends in order, and makes sure that nothing else came in between. Gives the position of the last. */
async function appendAfter(store: EventStore, events: StagedEvent[], after?: string): Promise<string | undefined> {
  const expected = new Map(events.toReversed().map(({ threadId, seq }) => [threadId, seq]));
  let intact = (await store.appendInOrder({ expected, events })).size === 0;
  let [seen, last] = [0, after];
  for await (const batch of store.readAll({ after, withText: false, withRecord: false })) {
    for (const { hash, position } of batch.slice(0, events.length - seen)) {
      intact &&= hash === events[seen]?.hash;
      [seen, last] = [seen + 1, position];
    }
  }
  if (intact && seen === events.length) return last;
  return refuse(
    "STORE_UNAVAILABLE",
    "Another process wrote to the store during the restore. Stop it, and restore again.",
  );
}

/** Loads a checked backup in its own order. If it is stopped, the store holds a beginning, and it can be run again. */
export async function loadBackup(storage: Storage, backup: CheckedBackup, onProgress?: OnProgress): Promise<Restored> {
  const { store } = storage;
  const { staging, threads, events, covered } = backup;
  let position = await store.head();
  const held = await eventsHeld(store, staging);
  let added = 0;
  for (const batch of inBatches(staging.from(held))) {
    position = await appendAfter(store, batch, position);
    added += batch.length;
    onProgress?.(added);
  }
  // Going back to an older backup is what was asked for, so the ledger may be signed again from there.
  const signed = added > 0 ? await lastSigned(storage) : undefined;
  const restored: Restored = { ok: true, threads, events, added, sealed: covered };
  if (!signed || (await isOnLog(store, signed.last))) return restored;
  await storage.guard.clear();
  return { ...restored, setBackFrom: signed.size };
}

/**
 * Ends the erasures that the backup brought, and signs. It makes no key, since the ledger's own may be about to be
 * put back. If it did not sign, it says why.
 */
export async function settleRestored(storage: Storage): Promise<string | undefined> {
  await createEraser(storage, createWriter(storage)).finishPending();
  if ((await storage.store.pendingErasures()).length > 0)
    refuse(
      "ERASURE_PENDING",
      "The events are restored, but a reader keeps erased words in the store's files. Restore again once it has ended.",
    );
  try {
    const { key } = storage;
    if (!key) return "To go on signing checkpoints, name the ledger's key file with COUNCIL_SIGNING_KEY.";
    if (!(await key.read()))
      return `To keep the ledger's signing key, put it at ${key.name} before anything else writes.`;
    await signLog(storage);
    return undefined;
  } catch (error) {
    if (error instanceof NoKeyError) return error.message;
    throw error;
  }
}
