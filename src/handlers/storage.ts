import { setImmediate as nextTurn } from "node:timers/promises";
import { codeOf, threadNotFound } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { type SealedEvent, unseal, withoutErasedText } from "../integrity/seal.js";
import type { EventStore } from "../stores/store.js";
import { subscribe } from "./subscription.js";

export type { Storage } from "../stores/storage.js";

/** Told how many things a long job has done so far. */
export type OnProgress = (done: number) => void;

/** About as much text as is worked through before the event loop gets a turn. */
export const CHARACTERS_A_TURN = 1_000_000;

export const sizeOf = ({ record, text }: SealedEvent): number => record.length + (text?.length ?? 0);

/** Maps a thread's events. A large thread leaves room for other requests on the way. */
export async function mapEvents<Result>(
  sealed: readonly SealedEvent[],
  work: (event: SealedEvent, seq: number) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  let characters = 0;
  for (const event of sealed) {
    results.push(work(event, results.length));
    characters += sizeOf(event);
    if (characters > CHARACTERS_A_TURN) characters = await nextTurn(0);
  }
  return results;
}

/** A thread's events, or none. */
export const loadEvents = async (store: EventStore, threadId: string): Promise<LedgerEvent[]> =>
  withoutErasedText(await mapEvents(await store.readThread(threadId), unseal));

/** For a value that any process may set. It gives false if another wrote at the same moment. */
export const overwriteRegister = async (store: EventStore, name: string, value: string): Promise<boolean> =>
  store.writeRegister(name, value, (await store.readRegister(name))?.revision ?? 0);

export const isDamaged = (error: unknown): boolean => codeOf(error) === "STORE_DAMAGED";

export async function requireEvents(store: EventStore, threadId: string): Promise<LedgerEvent[]> {
  const events = await loadEvents(store, threadId);
  if (events.length === 0) throw threadNotFound(threadId);
  return events;
}

/** Every thread's id, in the order in which they began. */
export async function* threadIds(store: EventStore): AsyncGenerator<string> {
  for await (const batch of subscribe(store, { withText: false, withRecord: false }))
    for (const { threadId, seq } of batch) if (seq === 0) yield threadId;
}
