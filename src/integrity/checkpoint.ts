import { isHash } from "./merkle.js";
import { base64Of, fromBase64, openNote, type Signer, signNote, type Verifier } from "./note.js";
import type { TreeHead } from "./proofs.js";

// The two things that a ledger's key signs. Their first lines differ, so that neither can pass for the other.

const checkpointText = (origin: string, { size, root }: TreeHead): string => `${origin}\n${size}\n${base64Of(root)}\n`;

/** A checkpoint as in c2sp.org/tlog-checkpoint, whose origin is the key's name. */
export const signCheckpoint = (tree: TreeHead, signer: Signer): string =>
  signNote(checkpointText(signer.name, tree), signer);

/** What a note claims, whoever signed it. */
export function claimOf(note: string): TreeHead | undefined {
  const [, size, encoded = ""] = /^[^\n]+\n(0|[1-9]\d{0,14})\n(\S{44})\n\n/.exec(note) ?? [];
  const root = fromBase64(encoded)?.toString("hex");
  return isHash(root) ? { size: Number(size), root } : undefined;
}

export function openCheckpoint(note: string, verifier: Verifier): TreeHead | undefined {
  const tree = claimOf(note);
  return tree && openNote(note, verifier) === checkpointText(verifier.name, tree) ? tree : undefined;
}

export interface ThreadHead {
  readonly threadId: string;
  readonly seq: number;
  readonly hash: string;
}

/** Says that in this tree the thread has no later event, which no Merkle proof can show. */
export const headText = (origin: string, tree: TreeHead, { threadId, seq, hash }: ThreadHead): string =>
  `council-ledger thread head v1\n${checkpointText(origin, tree)}${threadId}\n${seq}\n${hash}\n`;
