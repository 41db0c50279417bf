import { LedgerError, refuse } from "../domain/errors.js";
import type { SealedEvent } from "../integrity/seal.js";

export interface NewEvent extends SealedEvent {
  /** This event orders an erasure, which is pending from the moment it is stored until `completeErasures`. */
  readonly erases?: boolean | undefined;
}

export interface PlacedEvent extends SealedEvent {
  /** Its place in the store's order. Opaque: positions have gaps, and only their own store can compare them. */
  readonly position: string;
}

/** A place in the log. The hash ties it to one log, since another ledger may have the same positions. */
export interface Cursor {
  readonly position: string;
  readonly hash: string;
}

export interface Append {
  /** How many events each thread must have now. A thread with no new events is only checked. */
  readonly expected: ReadonlyMap<string, number>;
  /** One thread's records come to less than 1 MiB. */
  readonly events: readonly NewEvent[];
}

export interface Scan {
  /** Start after this position, or else at the beginning. */
  readonly after?: string | undefined;
  readonly withText: boolean;
  /** A store may leave out the text of every event but a thread's first. */
  readonly briefsOnly?: boolean | undefined;
  /** With `false` a store may leave `record` empty, for a reader that needs only places and hashes. */
  readonly withRecord?: boolean | undefined;
  /** Only one of `of` disjoint shares of the threads, so that workers can split a scan. Local stores only. */
  readonly share?: { readonly part: number; readonly of: number } | undefined;
}

export interface Register {
  readonly value: string;
  /** Counts writes, from 1. */
  readonly revision: number;
}

/**
 * Where sealed events are kept. A store applies no rule of the domain. Every read reflects all that any process
 * had acknowledged before it. A failure is a `LedgerError`; after `STORE_UNAVAILABLE` a write's outcome is unknown.
 */
export interface EventStore {
  /**
   * Durably stores each thread's events, all or none, if that thread has its expected length. Resolves to the
   * threads that did not. Different threads' events may be stored in any order.
   */
  append(append: Append): Promise<ReadonlySet<string>>;
  /** As `append`, and keeps the order across threads too. A crash may leave any beginning of the events. */
  appendInOrder(append: Append): Promise<ReadonlySet<string>>;
  /** A thread's events with their text. Empty if there is no such thread. */
  readThread(threadId: string): Promise<SealedEvent[]>;
  /** Every event that was stored when the scan began, in the store's order, in batches of bounded size. */
  readAll(scan: Scan): AsyncIterable<readonly PlacedEvent[]>;
  /** The position of the last event, if there is one. */
  head(): Promise<string | undefined>;
  /** The hash of the event at a position, if any. It tells whether a saved position belongs to this log. */
  hashAt(position: string): Promise<string | undefined>;
  /** Whether `readThread` finds what `readAll` does. Only a store that keeps its own index can be asked. It is slow. */
  indexesHold?(): Promise<boolean>;

  /** The forks and follow-ups of these threads, oldest first. Only a store with an index of them can be asked. */
  childrenOf?(threadIds: readonly string[]): Promise<[child: string, parent: string][]>;
  pendingErasures(): Promise<string[]>;
  /** Removes these threads' text and salts, as thoroughly as the store can. False means that it must be tried again. */
  destroyText(threadIds: readonly string[]): Promise<boolean>;
  completeErasures(threadIds: readonly string[]): Promise<void>;

  /** Small named values that all of a store's users share, such as the latest checkpoint or a lease. Never members' text. */
  readRegister(name: string): Promise<Register | undefined>;
  /** Writes only if the register is still at `revision`, where 0 means that it does not exist. */
  writeRegister(name: string, value: string, revision: number): Promise<boolean>;

  close(): Promise<void>;
}

/** Format 2 may hold threads of rules 2, which a version that knows only format 1 would carry on under its own rules. */
export const FORMAT = 2;

export function checkFormat(name: string, format: number): void {
  if (format > FORMAT)
    refuse(
      "STORE_UNAVAILABLE",
      `${name} has store format ${format}, newer than the format ${FORMAT} that this version reads. Upgrade council-ledger.`,
    );
}

/** Whether opening may make a new ledger. */
export type Presence = "create" | "existing";

export class NoLedgerError extends LedgerError {
  constructor(name: string) {
    super(
      "STORE_UNAVAILABLE",
      `There is no ledger at ${name}. Name one with --store, or start one with council send or council demo.`,
    );
  }
}
