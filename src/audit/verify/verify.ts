import type { OnProgress, Storage } from "../../handlers/storage.js";
import type { Witness } from "../checkpoints/witness.js";
import { type Fault, type Findings, faultList, type Report, type Verified } from "./problems.js";
import { checkShare } from "./share.js";
import { mismatchWith, type SignedTree, signedTrees } from "./signed-trees.js";
import { type TreeCheck, treeCheck } from "./tree-check.js";

export type { Fault, Verified };

/** Reports each checkpoint that the log departs from, and gives the size of the largest that it holds. */
async function judgeTrees(storage: Storage, trees: SignedTree[], log: TreeCheck, report: Report): Promise<number> {
  let [covered, blamed] = [0, false];
  for (const signed of trees.toSorted((a, b) => b.size - a.size)) {
    if (log.holds(signed)) {
      covered = Math.max(covered, signed.size);
      continue;
    }
    if (!blamed) blamed = await (await import("./blame.js")).blame(storage, signed, report);
    report(mismatchWith(signed));
  }
  return covered;
}

/**
 * Checks the whole ledger in one pass and in flat memory, while others go on writing and erasing. A large file's
 * threads are split into `shares`, of which workers take all but the first.
 */
export async function verify(
  storage: Storage,
  witness: Witness = {},
  onProgress?: OnProgress,
  shares = storage.workers?.usefulShares() ?? 1,
): Promise<Verified> {
  const { report, findings } = faultList();
  const trees = await signedTrees(storage, witness, report);
  const log = treeCheck(trees);
  let [threads, events, unlisted] = [0, 0, 0];
  const stop = new AbortController();
  const workers = Array.from({ length: shares - 1 }, (_, place) =>
    storage.workers?.run<Findings>(
      "audit/verify/share.js",
      "findingsOf",
      [{ part: place + 1, of: shares }],
      stop.signal,
    ),
  );
  const own = checkShare(storage, { part: 0, of: shares }, report, ({ seq }, hash) => {
    log.add(hash);
    if (seq === 0) threads++;
    if (++events % 1024 === 0) onProgress?.(events);
  });
  try {
    const [, ...others] = await Promise.all([own, ...workers]);
    for (const other of others) {
      other?.problems.forEach(report);
      unlisted += other?.unlisted ?? 0;
    }
  } finally {
    stop.abort();
    await Promise.allSettled([own, ...workers]);
  }
  const covered = await judgeTrees(storage, trees, log, report);
  const { problems, unlisted: ownUnlisted } = findings();
  unlisted += ownUnlisted;
  return { ok: problems.length === 0, threads, events, sealed: covered, problems, ...(unlisted > 0 && { unlisted }) };
}
