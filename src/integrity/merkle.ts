import { hash } from "node:crypto";

// The Merkle tree of RFC 6962. Every hash is lower-case hex, as an event's is.

export const EMPTY_ROOT = hash("sha256", "");

const HASH = /^[0-9a-f]{64}$/;
export const isHash = (value: unknown): value is string => typeof value === "string" && HASH.test(value);

const pair = Buffer.alloc(65, 1);

/** Both children must be whole hashes. */
export function nodeHash(left: string, right: string): string {
  pair.write(left, 1, 32, "hex");
  pair.write(right, 33, 32, "hex");
  return hash("sha256", pair);
}

/** All that is needed to go on growing a tree: the roots of its complete subtrees, largest first. */
export interface Frontier {
  size: number;
  readonly peaks: string[];
}

export const emptyFrontier = (): Frontier => ({ size: 0, peaks: [] });

/** `onSubtree` is told of each subtree that this leaf completes. */
export function addLeaf(frontier: Frontier, leaf: string, onSubtree?: (leaves: number, root: string) => void): void {
  let root = leaf;
  frontier.size++;
  for (let leaves = 2; frontier.size % leaves === 0; leaves *= 2) {
    root = nodeHash(frontier.peaks.pop() as string, root);
    onSubtree?.(leaves, root);
  }
  frontier.peaks.push(root);
}

export const rootOf = ({ peaks }: Frontier): string =>
  peaks.length === 0 ? EMPTY_ROOT : peaks.reduceRight((right, left) => nodeHash(left, right));

/** Whether these could be the peaks of a tree of this size: there is one for each binary 1. */
export const isFrontier = ({ size, peaks }: Frontier): boolean =>
  Array.isArray(peaks) && peaks.every(isHash) && peaks.length === size.toString(2).replaceAll("0", "").length;

export function rootOfLeaves(leaves: Iterable<string>): string {
  const frontier = emptyFrontier();
  for (const leaf of leaves) addLeaf(frontier, leaf);
  return rootOf(frontier);
}

/** Where the leaves from `start` up to `end` divide: the left side is the largest power of two that leaves a right. */
export function middleOf(start: number, end: number): number {
  let left = 1;
  while (left * 2 < end - start) left *= 2;
  return start + left;
}
