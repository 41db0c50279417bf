import { refuse } from "../../domain/errors.js";
import { addLeaf, EMPTY_ROOT, emptyFrontier, isHash, middleOf, nodeHash } from "../../integrity/merkle.js";
import { inclusionProof, provesInclusion, type SubtreeRoot, type TreeHead } from "../../integrity/proofs.js";
import type { OpenedStore } from "../../stores/open.js";
import { storeFault } from "../../stores/sqlite/connection.js";
import type { EventStore } from "../../stores/store.js";
import { openNewTiles, openTiles, TILE_LEAVES, type Tiles } from "../../stores/trust/tiles.js";
import { treeCheck } from "../verify/tree-check.js";
import { grow } from "./growth.js";
import { logDiverged } from "./stored-checkpoint.js";

/** A thread's last event in a tree, with the proof that it is there. */
export interface ProvenLeaf {
  readonly index: number;
  readonly seq: number;
  readonly hash: string;
  readonly proof: readonly string[];
}

export interface Prover {
  readonly subtreeRoot: SubtreeRoot;
  lastLeafOf(threadId: string): ProvenLeaf | undefined;
}

function lacking(): never {
  return refuse("STORE_DAMAGED", "The tree's file does not match the checkpoint. Run council verify.");
}

/** It throws wherever the tiles turn out not to be this tree's. */
function proverOn(tiles: Tiles, tree: TreeHead): Prover {
  const full = tiles.fullTiles();
  const leaves = new Map<number, string[] | undefined>();
  const subtreeRoot: SubtreeRoot = (start, end) => {
    const number = Math.floor(start / TILE_LEAVES);
    if (end - start !== 1 && end - start !== TILE_LEAVES) {
      const middle = middleOf(start, end);
      return start === end ? EMPTY_ROOT : nodeHash(subtreeRoot(start, middle), subtreeRoot(middle, end));
    }
    if (end - start === 1 && !leaves.has(number)) leaves.set(number, tiles.read(number)?.hashes);
    const hash = end - start === 1 ? leaves.get(number)?.[start % TILE_LEAVES] : full[number]?.root;
    return isHash(hash) ? hash : lacking();
  };
  if (subtreeRoot(0, tree.size) !== tree.root) lacking();

  function lastLeafOf(threadId: string): ProvenLeaf | undefined {
    for (let run = tiles.lastWith(threadId, tree.size / TILE_LEAVES); run; ) {
      const place = run.owners
        .slice(0, tree.size - run.start)
        .findLastIndex((owner) => owner.startsWith(`${threadId} `));
      if (place >= 0) {
        const [index, hash = "", owner = ""] = [run.start + place, run.hashes[place], run.owners[place]];
        const proof = inclusionProof(index, tree.size, subtreeRoot);
        if (!provesInclusion(proof, hash, index, tree)) lacking();
        return { index, hash, proof, seq: Number(owner.slice(threadId.length + 1)) };
      }
      run = tiles.lastWith(threadId, run.start / TILE_LEAVES);
    }
    return undefined;
  }
  return { subtreeRoot, lastLeafOf };
}

async function catchUp(store: EventStore, tiles: Tiles): Promise<void> {
  const full = tiles.fullTiles();
  const frontier = emptyFrontier();
  // A tree of full tiles has the same peaks as the tree of their roots.
  for (const { root } of full) addLeaf(frontier, root);
  frontier.size *= TILE_LEAVES;
  for await (const { runs } of grow(store, frontier, full.at(-1)?.position)) tiles.save(runs);
}

async function logHolds(store: EventStore, tree: TreeHead): Promise<boolean> {
  const check = treeCheck([tree]);
  for await (const batch of store.readAll({ withText: false, withRecord: false }))
    for (const { hash } of batch) if (isHash(hash)) check.add(hash);
  return check.holds(tree);
}

/** Runs `work` with proofs in a signed tree. If the tiles lag or are wrong, or it throws, they are made again from the log. */
export async function withProver<Result>(
  { store, filePrefix, name }: OpenedStore,
  tree: TreeHead,
  work: (prover: Prover) => Result,
): Promise<Result> {
  async function attempt(tiles: Tiles): Promise<Result> {
    try {
      let prover: Prover;
      try {
        prover = proverOn(tiles, tree);
      } catch {
        await catchUp(store, tiles);
        prover = proverOn(tiles, tree);
      }
      return work(prover);
    } finally {
      tiles.close();
    }
  }
  try {
    return await attempt(openTiles(filePrefix));
  } catch {
    // If it is the log that is wrong, the tiles stay: they are the evidence of what it held.
    if (!(await logHolds(store, tree))) logDiverged();
  }
  try {
    return await attempt(openNewTiles(filePrefix));
  } catch (error) {
    throw storeFault(error, `the tree's file of ${name}`);
  }
}
