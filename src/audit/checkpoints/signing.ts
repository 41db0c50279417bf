import { LedgerError, refuse } from "../../domain/errors.js";
import { isOnLog } from "../../handlers/subscription.js";
import { signCheckpoint } from "../../integrity/checkpoint.js";
import { rootOf } from "../../integrity/merkle.js";
import { base64Of, type Signer } from "../../integrity/note.js";
import { NoKeyError, type Storage } from "../../stores/storage.js";
import { growTree } from "./growth.js";
import { keepSigned, lastSigned, rollbackAdvice } from "./last-signed.js";
import {
  logDiverged,
  readCheckpoint,
  type SignedCheckpoint,
  type StoredCheckpoint,
  writeCheckpoint,
} from "./stored-checkpoint.js";

export interface Checkpoint {
  /** The signed note, which is what an auditor keeps. */
  readonly note: string;
  /** The verifier key. */
  readonly key: string;
  /** How many events it covers. */
  readonly size: number;
  /** In base64, as in the note. */
  readonly root: string;
}

const checkpointOf = ({ note, key, size, root }: StoredCheckpoint): Checkpoint => ({
  note,
  key,
  size,
  root: base64Of(root),
});

/** The key that signed the ledger's checkpoints. Only a ledger with none yet gets a new one. */
export async function signerFor({ key }: Storage, before: SignedCheckpoint | undefined): Promise<Signer> {
  if (!key)
    throw new NoKeyError(
      "A ledger on a server has no folder for its signing key. Set COUNCIL_SIGNING_KEY to a file's path; the key is made there on first use.",
    );
  const signer = (await key.read()) ?? (before ? undefined : await key.make());
  if (signer && (!before || before.key === signer.key)) return signer;
  throw new NoKeyError(
    `The signing key ${key.name} ${signer ? "is not the one that signed this ledger" : "is missing"}. Put the right one there or name it with COUNCIL_SIGNING_KEY. To change keys, run council checkpoint --new-key.`,
  );
}

/** Lets the stored tree grow along with the next checkpoint. One that is this machine's own waits for a proof. */
async function mendTree(storage: Storage, size: number): Promise<void> {
  const tree = await storage.tree();
  if (!(await isOnLog(storage.store, (await tree.progress()).cursor))) await tree.reset();
  const held = await tree.progress();
  if (held.size < size && !storage.projectionsPerMachine) await growTree(storage, held);
}

/** A checkpoint of everything that was acknowledged before the call. It reads only the events since the last one. */
export async function signLog(storage: Storage, newSigner?: Signer): Promise<StoredCheckpoint> {
  const { store } = storage;
  let needed = Number.POSITIVE_INFINITY;
  for (;;) {
    const before = await readCheckpoint(store);
    if (!(await isOnLog(store, before?.last))) logDiverged();
    const guarded = await lastSigned(storage);
    if (!(await isOnLog(store, guarded?.last)))
      refuse(
        "STORE_DAMAGED",
        `The log no longer holds all ${guarded?.size} events that were signed here. Run council verify. ${rollbackAdvice(storage)}`,
      );
    const current = before && (before.size >= needed || before.last?.position === (await store.head()));
    if (current && (!newSigner || before.key === newSigner.key)) return before;

    const signer = newSigner ?? (await signerFor(storage, before));
    const from = { size: before?.size ?? 0, peaks: before?.peaks ?? [], cursor: before?.last };
    await mendTree(storage, from.size).catch(() => {});
    const { size, peaks, cursor } = await growTree(storage, from);
    const tree = { size, root: rootOf({ size, peaks: [...peaks] }) };
    const signed = { note: signCheckpoint(tree, signer), key: signer.key, peaks, last: cursor };
    if (await writeCheckpoint(store, signed, before)) {
      await keepSigned(storage, signed, guarded);
      return { ...signed, ...tree, revision: (before?.revision ?? 0) + 1 };
    }
    // Another writer was first. Its checkpoint will do if it covers as much.
    needed = Math.min(needed, size);
  }
}

/** Goes on with the same tree under whichever key is in place now, or under a new one if none is. */
export const changeKey = async (storage: Storage): Promise<Checkpoint> =>
  checkpointOf(await signLog(storage, await signerFor(storage, undefined)));

/**
 * Signs what is new and gives the checkpoint. Someone with no key, or who may only read, gets the last one that a
 * writer signed, and `onBehind` is told why.
 */
export async function latestCheckpoint(storage: Storage, onBehind?: (why: string) => void): Promise<Checkpoint> {
  try {
    return checkpointOf(await signLog(storage));
  } catch (error) {
    if (!(error instanceof LedgerError) || error.code === "STORE_DAMAGED") throw error;
    const stored = await readCheckpoint(storage.store);
    if (!stored) throw error;
    onBehind?.(error.message);
    return checkpointOf(stored);
  }
}
