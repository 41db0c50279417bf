import { addLeaf, EMPTY_ROOT, emptyFrontier, rootOf } from "../../integrity/merkle.js";
import type { TreeHead } from "../../integrity/proofs.js";

export interface TreeCheck {
  add(leaf: string): void;
  /** Whether the leaves so far begin with all of this tree's. */
  holds(tree: TreeHead): boolean;
}

/** Holds one pass over a log against any number of checkpoints. */
export function treeCheck(trees: readonly TreeHead[]): TreeCheck {
  const sizes = trees.map(({ size }) => size);
  const most = Math.max(0, ...sizes);
  const frontier = emptyFrontier();
  const roots = new Map([[0, EMPTY_ROOT]]);
  return {
    add(leaf) {
      if (frontier.size === most) return;
      addLeaf(frontier, leaf);
      if (sizes.includes(frontier.size)) roots.set(frontier.size, rootOf(frontier));
    },
    holds: ({ size, root }) => roots.get(size) === root,
  };
}
