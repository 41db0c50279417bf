import type { TreeHead } from "../../integrity/proofs.js";
import type { Storage } from "../../stores/storage.js";
import type { Cursor } from "../../stores/store.js";
import { lastSigned, rollbackAdvice } from "../checkpoints/last-signed.js";
import { BrokenCheckpointError, readCheckpoint } from "../checkpoints/stored-checkpoint.js";
import { verifierFrom, type Witness, witnessedTree } from "../checkpoints/witness.js";
import { type Fault, fault, type Report } from "./problems.js";

export interface SignedTree extends TreeHead {
  readonly whose: string;
  readonly advice?: string;
  readonly last?: Cursor | undefined;
}

export const mismatchWith = ({ size, whose, advice = "" }: SignedTree): Fault =>
  fault(
    "CHECKPOINT_MISMATCH",
    null,
    null,
    `The log does not begin with the ${size} events that ${whose} covered. ${advice}`.trim(),
  );

/** The auditor's checkpoint, the ledger's own and the rollback guard's. Read them before the log, which then covers as much. */
export async function signedTrees(
  storage: Storage,
  { checkpoint, key }: Witness,
  report: Report,
): Promise<SignedTree[]> {
  const trees: SignedTree[] = [];
  const invalid = (message: string): void => report(fault("CHECKPOINT_INVALID", null, null, message));
  if (checkpoint !== undefined) {
    const tree = witnessedTree(checkpoint, key);
    if (tree) trees.push({ ...tree, whose: "your checkpoint" });
    else invalid("Your checkpoint is not one that this key signed.");
  }
  // With the auditor's checkpoint, the ledger's own may be by a later key.
  const demanded = checkpoint === undefined && key !== undefined ? verifierFrom(key).key : undefined;
  try {
    const own = await readCheckpoint(storage.store);
    if (own) trees.push({ ...own, whose: "the ledger's own checkpoint" });
    if (demanded && own?.key !== demanded) invalid("The ledger has no checkpoint that this key signed.");
  } catch (error) {
    if (!(error instanceof BrokenCheckpointError)) throw error;
    invalid(error.message);
  }
  const signed = await lastSigned(storage);
  if (signed && !trees.some(({ size, root }) => size === signed.size && root === signed.root))
    trees.push({ ...signed, whose: "the last checkpoint signed here", advice: rollbackAdvice(storage) });
  return trees;
}
