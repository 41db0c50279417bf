import { isHash, middleOf, nodeHash } from "./merkle.js";

export interface TreeHead {
  readonly size: number;
  readonly root: string;
}

/** The root of the subtree over the leaves from `start` up to `end`. */
type SubtreeRoot<Root> = (start: number, end: number) => Root;

type Span = readonly [start: number, end: number];

/**
 * Walks from the root towards leaf `index` until `arrived`. Gives the subtree at which it stopped and the siblings
 * that it passed, lowest first. A proof is those siblings' roots, so making and checking one share this walk.
 */
function descend(index: number, size: number, arrived: (span: Span) => boolean): { foot: Span; siblings: Span[] } {
  const siblings: Span[] = [];
  let foot: Span = [0, size];
  while (!arrived(foot)) {
    const [start, end]: Span = foot;
    const middle = middleOf(start, end);
    siblings.unshift(index < middle ? [middle, end] : [start, middle]);
    foot = index < middle ? [start, middle] : [middle, end];
  }
  return { foot, siblings };
}

const pathToLeaf = (index: number, size: number): Span[] =>
  descend(index, size, ([start, end]) => end - start === 1).siblings;

/** It stops at the largest subtree that ends where the old tree did. */
const pathToEdge = (oldSize: number, size: number): ReturnType<typeof descend> =>
  descend(oldSize - 1, size, ([, end]) => end === oldSize);

export const inclusionProof = <Root>(index: number, size: number, subtreeRoot: SubtreeRoot<Root>): Root[] =>
  pathToLeaf(index, size).map((span) => subtreeRoot(...span));

export function consistencyProof<Root>(oldSize: number, size: number, subtreeRoot: SubtreeRoot<Root>): Root[] {
  if (oldSize === 0) return [];
  const { foot, siblings } = pathToEdge(oldSize, size);
  // A foot that is the whole old tree is known to the checker already.
  return (foot[0] === 0 ? siblings : [foot, ...siblings]).map((span) => subtreeRoot(...span));
}

const isCount = (value: number): boolean => Number.isSafeInteger(value) && value >= 0;

export function provesInclusion(proof: readonly string[], leaf: string, index: number, tree: TreeHead): boolean {
  if (!isCount(index) || !isCount(tree.size) || index >= tree.size || ![leaf, ...proof].every(isHash)) return false;
  const siblings = pathToLeaf(index, tree.size);
  if (siblings.length !== proof.length) return false;
  const climb = (below: string, [start]: Span, step: number): string =>
    start > index ? nodeHash(below, proof[step] as string) : nodeHash(proof[step] as string, below);
  return siblings.reduce(climb, leaf) === tree.root;
}

export function provesConsistency(proof: readonly string[], old: TreeHead, tree: TreeHead): boolean {
  if (!isCount(old.size) || !isCount(tree.size) || old.size === 0 || old.size > tree.size) return false;
  if (old.size === tree.size) return proof.length === 0 && old.root === tree.root;
  const { foot, siblings } = pathToEdge(old.size, tree.size);
  const [first, ...rest] = foot[0] === 0 ? [old.root, ...proof] : proof;
  if (!isHash(first) || !rest.every(isHash) || rest.length !== siblings.length) return false;
  let [oldRoot, root] = [first, first];
  for (const [step, [start]] of siblings.entries()) {
    const sibling = rest[step] as string;
    if (start >= old.size) root = nodeHash(root, sibling);
    else [oldRoot, root] = [nodeHash(sibling, oldRoot), nodeHash(sibling, root)];
  }
  return oldRoot === old.root && root === tree.root;
}

/** Every tree extends the empty one, for which no proof exists. */
export const extendsTree = (proof: readonly string[], old: TreeHead, tree: TreeHead): boolean =>
  old.size === 0 || provesConsistency(proof, old, tree);
