import { refuse } from "../../domain/errors.js";
import { claimOf, openCheckpoint } from "../../integrity/checkpoint.js";
import { parseVerifier, type Verifier } from "../../integrity/note.js";
import type { TreeHead } from "../../integrity/proofs.js";

/** What an auditor kept away from the ledger. */
export interface Witness {
  /** A signed note, or the JSON of `council checkpoint --json`. It needs `key`. */
  readonly checkpoint?: string | undefined;
  /** The verifier key. */
  readonly key?: string | undefined;
}

export function verifierFrom(key: string | undefined): Verifier {
  if (typeof key !== "string")
    refuse(
      "INVALID_USAGE",
      "Give the verifier key that you kept, with --key. A key from the thing under test proves nothing.",
      "key",
    );
  return (
    parseVerifier(key.trim()) ??
    refuse(
      "INVALID_INPUT",
      "That is not a verifier key. Give the whole NAME+ID+KEY that council checkpoint printed.",
      "key",
    )
  );
}

function unwrapped(kept: string): unknown {
  try {
    return JSON.parse(kept).note;
  } catch {
    return kept;
  }
}

/** The note as it was signed, though an editor, a mail or a shell has changed its line ends or the space around it. */
export function noteFrom(kept: string): string {
  const found = typeof kept === "string" ? unwrapped(kept.trim()) : undefined;
  const note = typeof found === "string" ? `${found.trim().replace(/[ \t]{0,80}(?:\r\n?|\n)/g, "\n")}\n` : "";
  if (claimOf(note)) return note;
  return refuse(
    "INVALID_INPUT",
    "That is not a checkpoint. Give what council checkpoint printed, whole.",
    "checkpoint",
  );
}

/** The tree that the auditor's checkpoint stands for. Nothing if it is not signed by the auditor's key. */
export const witnessedTree = (checkpoint: string, key: string | undefined): TreeHead | undefined => {
  const verifier = verifierFrom(key);
  return openCheckpoint(noteFrom(checkpoint), verifier);
};
