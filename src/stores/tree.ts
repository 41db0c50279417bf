import type { Cursor } from "./store.js";

export const TILE_LEAVES = 256;

/** The leaves from `number * TILE_LEAVES` on. Only the last tile has fewer than `TILE_LEAVES`. */
export interface Tile {
  readonly number: number;
  readonly hashes: string[];
  /** Each leaf's `threadId` and `seq`, with a space between. No signature covers these. */
  readonly owners: string[];
}

/** How far a tree has grown, with all that is needed to grow it further. */
export interface TreeProgress {
  readonly size: number;
  readonly peaks: readonly string[];
  readonly cursor: Cursor | undefined;
}

/** The root of a complete subtree of one tile or more, under a key that is a safe integer. */
export type Subtree = readonly [key: number, root: string];

export const emptyTree: TreeProgress = { size: 0, peaks: [], cursor: undefined };

export const threadsIn = ({ owners }: Tile): string[] => [
  ...new Set(owners.map((owner) => owner.slice(0, owner.indexOf(" ")))),
];

/**
 * The Merkle tree over the log. It makes proofs quick, and lets `verify` say what was there. It is derived and never
 * trusted: whatever is read from it is held against a signed root. Several processes may share it.
 */
export interface Tree {
  progress(): Promise<TreeProgress>;
  /** Saves whole tiles, subtrees and progress, all or nothing. It does nothing unless `from <= size < to.size`. */
  advance(from: number, to: TreeProgress, tiles: readonly Tile[], subtrees: readonly Subtree[]): Promise<void>;
  tile(number: number): Promise<Tile | undefined>;
  subtree(key: number): Promise<string | undefined>;
  /** The number of the last tile before tile `end` with a leaf of this thread. It is one lookup in an index. */
  lastTileWith(threadId: string, end: number): Promise<number | undefined>;
  reset(): Promise<void>;
  close(): Promise<void>;
}
