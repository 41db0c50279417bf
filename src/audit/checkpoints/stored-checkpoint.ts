import { LedgerError, refuse } from "../../domain/errors.js";
import { openCheckpoint } from "../../integrity/checkpoint.js";
import { isFrontier, rootOf } from "../../integrity/merkle.js";
import { parseVerifier } from "../../integrity/note.js";
import type { TreeHead } from "../../integrity/proofs.js";
import type { Cursor, EventStore } from "../../stores/store.js";

const REGISTER = "checkpoint";

/** The latest checkpoint, with what the next signing needs in order to read only the events that came after it. */
export interface SignedCheckpoint {
  readonly note: string;
  readonly key: string;
  readonly peaks: readonly string[];
  readonly last?: Cursor | undefined;
}

export interface StoredCheckpoint extends SignedCheckpoint, TreeHead {
  readonly revision: number;
}

export class BrokenCheckpointError extends LedgerError {
  constructor() {
    super(
      "STORE_DAMAGED",
      "The ledger's own checkpoint was changed after it was signed. Restore the ledger from a backup into a new store.",
    );
  }
}

export const logDiverged = (): never =>
  refuse("STORE_DAMAGED", "The log no longer holds what its last checkpoint covered. Run council verify.");

function opened(value: string): (SignedCheckpoint & TreeHead) | undefined {
  try {
    const { note, key, peaks, last } = JSON.parse(value);
    const verifier = parseVerifier(key);
    const tree = verifier && openCheckpoint(note, verifier);
    if (!tree || !isFrontier({ size: tree.size, peaks }) || rootOf({ size: tree.size, peaks }) !== tree.root) return;
    const placed = typeof last?.position === "string" && typeof last.hash === "string";
    return placed === tree.size > 0 ? { note, key, peaks, last, ...tree } : undefined;
  } catch {
    return undefined;
  }
}

/** The signature and the peaks are checked, so a tree that is grown from these does extend the checkpoint. */
export async function readCheckpoint(store: EventStore): Promise<StoredCheckpoint | undefined> {
  const register = await store.readRegister(REGISTER);
  if (!register) return undefined;
  const signed = opened(register.value);
  if (!signed) throw new BrokenCheckpointError();
  return { ...signed, revision: register.revision };
}

/** False if another writer has signed since `before` was read. */
export const writeCheckpoint = (
  store: EventStore,
  signed: SignedCheckpoint,
  before: StoredCheckpoint | undefined,
): Promise<boolean> => store.writeRegister(REGISTER, JSON.stringify(signed), before?.revision ?? 0);
