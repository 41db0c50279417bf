import type { LedgerEvent } from "../domain/facts.js";
import type { TreeHead } from "../integrity/proofs.js";
import { unseal } from "../integrity/seal.js";
import type { EventStore, PlacedEvent } from "../stores/store.js";
import { openHeads } from "../stores/trust/heads.js";
import { viewChecker } from "./check-views.js";
import type { OnProgress, Storage } from "./storage.js";
import { checkErasures } from "./trust/erasure-checks.js";
import { eventChecker } from "./trust/event-checks.js";
import { type Fault, fault, type Report, type Verified } from "./trust/problems.js";
import { BrokenSealError, readSeal } from "./trust/stored-checkpoint.js";
import { treeCheck } from "./trust/tree-check.js";
import { verifierFrom, type Witness, witnessedTree } from "./trust/witness.js";

export type { Fault, Verified };

const MOST_PROBLEMS = 10_000;

interface SignedTree extends TreeHead {
  readonly whose: string;
}

/** The auditor's checkpoint and the ledger's own. Read before the log is, so that a pass covers at least as much. */
async function signedTrees(store: EventStore, { checkpoint, key }: Witness, report: Report): Promise<SignedTree[]> {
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
    const own = await readSeal(store);
    if (own) trees.push({ ...own, whose: "the ledger's own checkpoint" });
    if (demanded && own?.key !== demanded) invalid("The ledger has no checkpoint that this key signed.");
  } catch (error) {
    if (!(error instanceof BrokenSealError)) throw error;
    invalid(error.message);
  }
  return trees;
}

/** Checks the whole ledger in one pass and in flat memory, while others go on writing and erasing. */
export async function verify(storage: Storage, witness: Witness = {}, onProgress?: OnProgress): Promise<Verified> {
  const { store, filePrefix } = storage;
  const problems = new Map<string, Fault>();
  let unlisted = 0;
  const report: Report = (found) => {
    if (problems.size >= MOST_PROBLEMS && found.threadId !== null) unlisted++;
    else problems.set(JSON.stringify(found), found);
  };

  const trees = await signedTrees(store, witness, report);
  const pending = await store.pendingErasures();
  const views = await viewChecker(storage);
  const tree = treeCheck(trees);
  const heads = openHeads(filePrefix === undefined ? "memory" : "disk");
  const checker = eventChecker(heads, report);
  let events = 0;
  try {
    for await (const batch of store.readAll({ withText: true })) {
      const parsed = new Map<PlacedEvent, LedgerEvent | undefined>();
      for (const sealed of batch) {
        const { hash, event } = checker.check(sealed);
        tree.add(hash);
        parsed.set(sealed, event);
      }
      await views.check(batch, (sealed) => parsed.get(sealed) ?? unseal(sealed));
      events += batch.length;
      onProgress?.(events);
    }
    await checkErasures(store, heads, pending, report);
  } finally {
    heads.close();
  }

  let [sealed, blamed] = [0, false];
  for (const signed of trees.toSorted((a, b) => b.size - a.size)) {
    const { size, whose } = signed;
    if (tree.holds(signed)) {
      sealed = Math.max(sealed, size);
      continue;
    }
    if (!blamed) blamed = await (await import("./trust/blame.js")).blame(storage, signed, report);
    const how = events < size ? `The log has ${events} events, of the` : "The log does not begin with the";
    report(fault("CHECKPOINT_MISMATCH", null, null, `${how} ${size} that ${whose} covered.`));
  }
  for (const { threadId, message } of await views.finish())
    report(fault("PROJECTION_DIFFERS", threadId, null, message));

  const found = [...problems.values()];
  return {
    ok: found.length === 0,
    threads: checker.threads,
    events,
    sealed,
    problems: found,
    ...(unlisted > 0 && { unlisted }),
  };
}
