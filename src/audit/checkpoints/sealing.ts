import { LedgerError, refuse } from "../../domain/errors.js";
import { signCheckpoint } from "../../integrity/checkpoint.js";
import { type Frontier, rootOf } from "../../integrity/merkle.js";
import { base64Of, type Signer } from "../../integrity/note.js";
import type { OpenedStore } from "../../stores/open.js";
import { type KeyPlace, keyPlaceOf, NoKeyError } from "../../stores/trust/signing-key.js";
import { openTiles, type Tiles } from "../../stores/trust/tiles.js";
import { grow } from "./growth.js";
import { isSetBack, keepSigned, lastSigned, wayOn } from "./last-signed.js";
import { logDiverged, readSeal, type Seal, type StoredSeal, writeSeal } from "./stored-checkpoint.js";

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

const checkpointOf = ({ note, key, size, root }: StoredSeal): Checkpoint => ({ note, key, size, root: base64Of(root) });

function requireKeyPlace(opened: OpenedStore): KeyPlace {
  const place = keyPlaceOf(opened);
  if (place) return place;
  throw new NoKeyError(
    "A ledger on a server has no folder for its signing key. Set COUNCIL_SIGNING_KEY to a file's path; the key is made there on first use.",
  );
}

/** The key that signed the ledger's checkpoints. Only a ledger with none yet gets a new one. */
export function signerFor(opened: OpenedStore, before: Seal | undefined): Signer {
  const place = requireKeyPlace(opened);
  const signer = place.read() ?? (before ? undefined : place.make());
  if (signer && (!before || before.key === signer.key)) return signer;
  throw new NoKeyError(
    `The signing key ${place.name} ${signer ? "is not the one that signed this ledger" : "is missing"}. Put the right one there or name it with COUNCIL_SIGNING_KEY. To change keys, run council checkpoint --new-key.`,
  );
}

/** Grows the tree to the end of the log, and gives the last event if there was a new one. */
async function extend({ store, filePrefix }: OpenedStore, frontier: Frontier, after?: string): Promise<Seal["last"]> {
  let last: Seal["last"];
  let tiles: Tiles | undefined;
  let keepsTiles = filePrefix !== undefined;
  try {
    for await (const growth of grow(store, frontier, after)) {
      last = { position: growth.last.position, hash: growth.last.hash };
      if (!keepsTiles) continue;
      try {
        tiles ??= openTiles(filePrefix);
        tiles.save(growth.runs);
      } catch {
        // A checkpoint does not need them, and the next proof mends them.
        keepsTiles = false;
      }
    }
  } finally {
    tiles?.close();
  }
  return last;
}

async function sealWith(
  opened: OpenedStore,
  chooseSigner: (before: StoredSeal | undefined) => Signer,
  suffices: (before: StoredSeal) => boolean,
): Promise<StoredSeal> {
  const { store } = opened;
  let needed = Number.POSITIVE_INFINITY;
  for (;;) {
    const before = await readSeal(store);
    if (before?.last && (await store.hashAt(before.last.position)) !== before.last.hash) logDiverged();
    const signed = await lastSigned(opened);
    if (await isSetBack(opened, signed))
      refuse(
        "STORE_DAMAGED",
        `The log no longer holds all ${signed?.size} events that were signed here. Run council verify. ${wayOn(opened)}`,
      );
    const current = before && (before.size >= needed || before.last?.position === (await store.head()));
    if (current && suffices(before)) return before;

    const signer = chooseSigner(before);
    const frontier = { size: before?.size ?? 0, peaks: [...(before?.peaks ?? [])] };
    const last = (await extend(opened, frontier, before?.last?.position)) ?? before?.last;
    const tree = { size: frontier.size, root: rootOf(frontier) };
    const sealed = { note: signCheckpoint(tree, signer), key: signer.key, peaks: frontier.peaks, last };
    if (await writeSeal(store, sealed, before)) {
      await keepSigned(opened, sealed, signed);
      return { ...sealed, ...tree, revision: (before?.revision ?? 0) + 1 };
    }
    // Another writer was first. Its checkpoint will do if it covers as much.
    needed = Math.min(needed, tree.size);
  }
}

/** A checkpoint of everything that was acknowledged before the call. It reads only the events since the last one. */
export const seal = (opened: OpenedStore): Promise<StoredSeal> =>
  sealWith(
    opened,
    (before) => signerFor(opened, before),
    () => true,
  );

/** Goes on with the same tree under whichever key is in place now, or under a new one if none is. */
export async function changeKey(opened: OpenedStore): Promise<Checkpoint> {
  const signer = signerFor(opened, undefined);
  return checkpointOf(
    await sealWith(
      opened,
      () => signer,
      ({ key }) => key === signer.key,
    ),
  );
}

/**
 * Seals what is new and gives the checkpoint. Someone with no key, or who may only read, gets the last one that a
 * writer signed, and `onBehind` is told why.
 */
export async function latestCheckpoint(opened: OpenedStore, onBehind?: (why: string) => void): Promise<Checkpoint> {
  try {
    return checkpointOf(await seal(opened));
  } catch (error) {
    if (!(error instanceof LedgerError) || error.code === "STORE_DAMAGED") throw error;
    const stored = await readSeal(opened.store);
    if (!stored) throw error;
    onBehind?.(error.message);
    return checkpointOf(stored);
  }
}
