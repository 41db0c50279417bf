import type { OnProgress, Storage } from "../../handlers/storage.js";
import type { TreeHead } from "../../integrity/proofs.js";
import { lastSigned, wayOn } from "../checkpoints/last-signed.js";
import { BrokenSealError, readSeal } from "../checkpoints/stored-checkpoint.js";
import { verifierFrom, type Witness, witnessedTree } from "../checkpoints/witness.js";
import { type Fault, fault, faultList, type Report, type Verified } from "./problems.js";
import { checkShare } from "./share-check.js";
import { checkInWorker, usefulShares } from "./share-workers.js";
import { type TreeCheck, treeCheck } from "./tree-check.js";

export type { Fault, Verified };

interface SignedTree extends TreeHead {
  readonly whose: string;
  readonly advice?: string;
}

/** The auditor's checkpoint and the ledger's own. Read before the log is, so that a pass covers at least as much. */
async function signedTrees(storage: Storage, { checkpoint, key }: Witness, report: Report): Promise<SignedTree[]> {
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
    const own = await readSeal(storage.store);
    if (own) trees.push({ ...own, whose: "the ledger's own checkpoint" });
    if (demanded && own?.key !== demanded) invalid("The ledger has no checkpoint that this key signed.");
  } catch (error) {
    if (!(error instanceof BrokenSealError)) throw error;
    invalid(error.message);
  }
  const signed = await lastSigned(storage);
  if (signed && !trees.some(({ size, root }) => size === signed.size && root === signed.root))
    trees.push({ ...signed, whose: "the last checkpoint signed here", advice: wayOn(storage) });
  return trees;
}

/** Reports each checkpoint that the log departs from, and gives the size of the largest that it holds. */
async function judgeTrees(storage: Storage, trees: SignedTree[], log: TreeCheck, report: Report): Promise<number> {
  let [sealed, blamed] = [0, false];
  for (const signed of trees.toSorted((a, b) => b.size - a.size)) {
    const { size, whose, advice = "" } = signed;
    if (log.holds(signed)) {
      sealed = Math.max(sealed, size);
      continue;
    }
    if (!blamed) blamed = await (await import("./blame.js")).blame(storage, signed, report);
    const message = `The log does not begin with the ${size} events that ${whose} covered. ${advice}`.trim();
    report(fault("CHECKPOINT_MISMATCH", null, null, message));
  }
  return sealed;
}

/**
 * Checks the whole ledger in one pass and in flat memory, while others go on writing and erasing. A large file's
 * threads are split into `shares`, of which workers take all but the first.
 */
export async function verify(
  storage: Storage,
  witness: Witness = {},
  onProgress?: OnProgress,
  shares = usefulShares(storage),
): Promise<Verified> {
  const { report, findings } = faultList();
  const trees = await signedTrees(storage, witness, report);
  const log = treeCheck(trees);
  let [threads, events, unlisted] = [0, 0, 0];
  const workers = Array.from({ length: shares - 1 }, (_, place) =>
    checkInWorker({ file: storage.filePrefix as string, part: place + 1, of: shares }),
  );
  const own = checkShare(storage, { part: 0, of: shares }, report, ({ seq }, hash) => {
    log.add(hash);
    if (seq === 0) threads++;
    if (++events % 1024 === 0) onProgress?.(events);
  });
  try {
    const [, ...others] = await Promise.all([own, ...workers.map((worker) => worker.findings)]);
    for (const other of others) {
      other.problems.forEach(report);
      unlisted += other.unlisted;
    }
  } finally {
    await Promise.allSettled([own, ...workers.map((worker) => worker.stop())]);
  }
  const sealed = await judgeTrees(storage, trees, log, report);
  const found = findings();
  unlisted += found.unlisted;
  return {
    ok: found.problems.length === 0,
    threads,
    events,
    sealed,
    problems: found.problems,
    ...(unlisted > 0 && { unlisted }),
  };
}
