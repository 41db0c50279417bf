import { LedgerError } from "../domain/errors.js";
import type { Signer } from "../integrity/note.js";
import type { Projections } from "./projections.js";
import type { EventStore } from "./store.js";
import type { Tree } from "./tree.js";

/** This process cannot sign. It may still read and check what others signed. */
export class NoKeyError extends LedgerError {
  constructor(message: string) {
    super("INVALID_CONFIG", message);
  }
}

/** A failure is a `NoKeyError`. */
export interface SigningKey {
  /** Where it is, for messages. */
  readonly name: string;
  read(): Promise<Signer | undefined>;
  /** Makes the key. If another process made one meanwhile, it gives that one. */
  make(): Promise<Signer>;
}

/** One value outside the store. A store that is swapped for an older copy takes its own checkpoint back with it. */
export interface RollbackGuard {
  /** Where it is, for messages. */
  readonly name: string;
  read(): Promise<string | undefined>;
  /** Replaces the value whole, or not at all. It never rejects. */
  write(value: string): Promise<void>;
  clear(): Promise<void>;
}

/** Workers that each open the same ledger, so that a pass over a large one can use several cores. */
export interface Workers {
  /** Into how many shares a pass is worth splitting, this process's own included. */
  usefulShares(): number;
  /** Calls `job(storage, ...values)`, an export of `module`, in a new worker. `module` is named from `dist`. */
  run<Result>(module: string, job: string, values: readonly unknown[], stop: AbortSignal): Promise<Result>;
}

/** An open ledger: its log, and all that is derived from it. `src/open.ts` chooses the adapters. */
export interface Storage {
  /** Where it is, with no password. */
  readonly name: string;
  readonly store: EventStore;
  /** Opened on first use. They may lag behind the log, so query them through `queryProjections`. */
  projections(): Promise<Projections>;
  /** False if nobody has begun to build them, so that an erasure or a check need not. */
  hasProjections(): boolean;
  /** Whether every machine has projections of its own, so that an erasure reaches only the nearest at once. */
  readonly projectionsPerMachine: boolean;
  /** Opened on first use. */
  tree(): Promise<Tree>;
  /** Absent for a ledger on a server, unless a key was named. */
  readonly key: SigningKey | undefined;
  readonly guard: RollbackGuard;
  /** A ledger in memory writes no file, not even a temporary one, and is signed only when asked. */
  readonly inMemory: boolean;
  /** Where this kind of store may keep erased words. It completes "Erasure does not reach …". */
  readonly beyondErasure: string;
  readonly workers?: Workers | undefined;
  close(): Promise<void>;
}
