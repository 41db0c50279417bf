import { refuse } from "../../domain/errors.js";
import type { LedgerEvent } from "../../domain/facts.js";
import { isErased } from "../../domain/thread.js";
import { requireEvents } from "../../handlers/storage.js";
import { claimOf, headText } from "../../integrity/checkpoint.js";
import { base64Of, signNote } from "../../integrity/note.js";
import { consistencyProof, extendsTree } from "../../integrity/proofs.js";
import { asSealed, commitmentOf, hashOf } from "../../integrity/seal.js";
import type { Storage } from "../../stores/storage.js";
import { withProver } from "../checkpoints/proving.js";
import { signerFor, signLog } from "../checkpoints/signing.js";
import type { StoredCheckpoint } from "../checkpoints/stored-checkpoint.js";
import { noteFrom } from "../checkpoints/witness.js";

export const BUNDLE_FORMAT = "council-ledger bundle v1";

/** One thread, with all that is needed to check it far from its ledger. Proofs are in base64, lowest hash first. */
export interface Bundle {
  readonly format: typeof BUNDLE_FORMAT;
  readonly threadId: string;
  readonly events: readonly LedgerEvent[];
  readonly checkpoint: string;
  /** That the last event is leaf `index` of the checkpoint's tree. */
  readonly proof: { readonly index: number; readonly hashes: readonly string[] };
  /** A signed note that the thread had no later event at the checkpoint. */
  readonly head: string;
  /** That the checkpoint extends an earlier one of this size. */
  readonly consistency?: { readonly size: number; readonly hashes: readonly string[] } | undefined;
}

/** A checkpoint, and the thread exactly as it stood in it. */
async function signedThread(storage: Storage, threadId: string): Promise<[StoredCheckpoint, LedgerEvent[]]> {
  let events = await requireEvents(storage.store, threadId);
  for (let attempts = 0; attempts < 200; attempts++) {
    const [length, signed] = [events.length, await signLog(storage)];
    events = await requireEvents(storage.store, threadId);
    if (events.length === length) return [signed, events];
  }
  return refuse("STORE_UNAVAILABLE", `Writers keep changing thread ${threadId}. Try again.`);
}

/** Hashes alone, which need no schema compiled: the key must not vouch for a thread that was edited. */
function isWhole(events: readonly LedgerEvent[]): boolean {
  const erased = isErased(events);
  return events.every((event, seq) => {
    const { record, text = "", salt = "" } = asSealed(event);
    const linked = event.seq === seq && event.prev === (events[seq - 1]?.hash ?? null);
    return linked && hashOf(record) === event.hash && (erased || commitmentOf(salt, text) === event.commitment);
  });
}

/** It signs, so it needs the ledger's key. Given an earlier checkpoint, it also proves that its own extends that. */
export async function makeBundle(storage: Storage, threadId: string, earlier?: string): Promise<Bundle> {
  const since = earlier === undefined ? undefined : claimOf(noteFrom(earlier));
  const [signed, events] = await signedThread(storage, threadId);
  const signer = await signerFor(storage, signed);
  const last = events.at(-1) as LedgerEvent;
  const changed = (): never =>
    refuse("STORE_DAMAGED", `Thread ${threadId} is not as it was signed. Run council verify.`);
  if (last.threadId !== threadId || !isWhole(events)) changed();
  const { leaf, link } = await withProver(storage, signed, async ({ lastLeafOf, subtreeRoot }) => {
    const found = await lastLeafOf(threadId);
    return {
      leaf: found?.hash === last.hash ? found : changed(),
      link:
        since && since.size <= signed.size
          ? await Promise.all(consistencyProof(since.size, signed.size, subtreeRoot))
          : [],
    };
  });
  if (since && !extendsTree(link, since, signed))
    refuse("INVALID_INPUT", "This ledger does not extend that checkpoint. Run council verify --checkpoint to see why.");
  return {
    format: BUNDLE_FORMAT,
    threadId,
    events,
    checkpoint: signed.note,
    proof: { index: leaf.index, hashes: leaf.proof.map(base64Of) },
    head: signNote(headText(signer.name, signed, last), signer),
    ...(since && { consistency: { size: since.size, hashes: link.map(base64Of) } }),
  };
}
