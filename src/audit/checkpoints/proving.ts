import { refuse } from "../../domain/errors.js";
import { subscribe } from "../../handlers/subscription.js";
import { EMPTY_ROOT, isHash, middleOf, nodeHash, rootOfLeaves } from "../../integrity/merkle.js";
import { inclusionProof, provesInclusion, type TreeHead } from "../../integrity/proofs.js";
import type { Storage } from "../../stores/storage.js";
import type { EventStore } from "../../stores/store.js";
import { emptyTree, TILE_LEAVES, type Tile, type Tree } from "../../stores/tree.js";
import { treeCheck } from "../verify/tree-check.js";
import { growTree, subtreeKey } from "./growth.js";
import { logDiverged } from "./stored-checkpoint.js";

/** A thread's last event in a tree, with the proof that it is there. */
export interface ProvenLeaf {
  readonly index: number;
  readonly seq: number;
  readonly hash: string;
  readonly proof: readonly string[];
}

export interface Prover {
  subtreeRoot(start: number, end: number): Promise<string>;
  lastLeafOf(threadId: string): Promise<ProvenLeaf | undefined>;
}

const lacking = (): never =>
  refuse("STORE_DAMAGED", "The stored tree does not match the checkpoint. Run council verify.");

/** It reads only a logarithmic part of the stored tree, and throws wherever that turns out not to be the signed one. */
async function proverOn(tree: Tree, signed: TreeHead): Promise<Prover> {
  const tiles = new Map<number, Promise<Tile | undefined>>();
  const tileAt = async (number: number): Promise<Tile> =>
    (await tiles.getOrInsertComputed(number, () => tree.tile(number))) ?? lacking();

  async function subtreeRoot(start: number, end: number): Promise<string> {
    const [leaves, middle, offset] = [end - start, middleOf(start, end), start % TILE_LEAVES];
    if (leaves === 0) return EMPTY_ROOT;
    if (leaves < TILE_LEAVES) {
      const hashes = (await tileAt(Math.floor(start / TILE_LEAVES))).hashes.slice(offset, offset + leaves);
      return hashes.length === leaves && hashes.every(isHash) ? rootOfLeaves(hashes) : lacking();
    }
    if (middle - start > end - middle)
      return nodeHash(await subtreeRoot(start, middle), await subtreeRoot(middle, end));
    const root = await tree.subtree(subtreeKey(start, end));
    return isHash(root) ? root : lacking();
  }
  if ((await subtreeRoot(0, signed.size)) !== signed.root) lacking();

  async function lastLeafOf(
    threadId: string,
    end = Math.ceil(signed.size / TILE_LEAVES),
  ): Promise<ProvenLeaf | undefined> {
    const number = await tree.lastTileWith(threadId, end);
    if (number === undefined) return undefined;
    const [{ hashes, owners }, start] = [await tileAt(number), number * TILE_LEAVES];
    const place = owners.slice(0, signed.size - start).findLastIndex((owner) => owner.startsWith(`${threadId} `));
    if (place < 0) return lastLeafOf(threadId, number);
    const [index, hash = "", owner = ""] = [start + place, hashes[place], owners[place]];
    const proof = await Promise.all(inclusionProof(index, signed.size, subtreeRoot));
    if (!provesInclusion(proof, hash, index, signed)) lacking();
    return { index, hash, proof, seq: Number(owner.slice(threadId.length + 1)) };
  }
  return { subtreeRoot, lastLeafOf };
}

async function logHolds(store: EventStore, signed: TreeHead): Promise<boolean> {
  const check = treeCheck([signed]);
  for await (const batch of subscribe(store, { withText: false, withRecord: false }))
    for (const { hash } of batch) if (isHash(hash)) check.add(hash);
  return check.holds(signed);
}

/** Runs `work` with proofs in a signed tree. If the stored tree is wrong, or it throws, that is made again from the log. */
export async function withProver<Result>(
  storage: Storage,
  signed: TreeHead,
  work: (prover: Prover) => Promise<Result>,
): Promise<Result> {
  const tree = await storage.tree();
  try {
    const held = await tree.progress();
    if (held.size < signed.size) await growTree(storage, held);
    return await work(await proverOn(tree, signed));
  } catch {
    // If it is the log that is wrong, the tiles stay: they are the evidence of what it held.
    if (!(await logHolds(storage.store, signed))) logDiverged();
  }
  await tree.reset();
  await growTree(storage, emptyTree);
  return work(await proverOn(tree, signed));
}
