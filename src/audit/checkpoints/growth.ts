import { refuse } from "../../domain/errors.js";
import { cursorAt, subscribe } from "../../handlers/subscription.js";
import { addLeaf, isHash } from "../../integrity/merkle.js";
import type { Storage } from "../../stores/storage.js";
import { type Subtree, TILE_LEAVES, type Tile, type TreeProgress } from "../../stores/tree.js";

/** No two complete subtrees have the same sum of bounds. */
export const subtreeKey = (start: number, end: number): number => start + end;

/** The part of its last tile that a tree of this size has, if the stored tree has that much. */
async function lastTile(storage: Storage, size: number): Promise<Tile | undefined> {
  const [number, length] = [Math.floor(size / TILE_LEAVES), size % TILE_LEAVES];
  const { hashes = [], owners = [] } = (length > 0 && (await (await storage.tree()).tile(number))) || {};
  return hashes.length < length
    ? undefined
    : { number, hashes: hashes.slice(0, length), owners: owners.slice(0, length) };
}

/**
 * The tree as a subscriber to the log: it adds every event after `from`. A checkpoint needs only the result, so a
 * failure to store the tiles is passed over, and the next proof mends them.
 */
export async function growTree(storage: Storage, from: TreeProgress): Promise<TreeProgress> {
  const frontier = { size: from.size, peaks: [...from.peaks] };
  let tile = await lastTile(storage, from.size).catch(() => undefined);
  let reached = from;
  const scan = { after: from.cursor?.position, withText: false, withRecord: false };
  for await (const batch of subscribe(storage.store, scan)) {
    const tiles = new Set<Tile>();
    const subtrees: Subtree[] = [];
    const onSubtree = (leaves: number, root: string): void => {
      if (leaves >= TILE_LEAVES) subtrees.push([subtreeKey(frontier.size - leaves, frontier.size), root]);
    };
    for (const { threadId, seq, hash } of batch) {
      if (!isHash(hash)) refuse("STORE_DAMAGED", `Event ${seq} of thread ${threadId} has no hash. Run council verify.`);
      addLeaf(frontier, hash, onSubtree);
      if (!tile) continue;
      if (tile.hashes.length === TILE_LEAVES) tile = { number: tile.number + 1, hashes: [], owners: [] };
      tile.hashes.push(hash);
      tile.owners.push(`${threadId} ${seq}`);
      tiles.add(tile);
    }
    const [before, last] = [reached.size, batch.at(-1)];
    reached = { size: frontier.size, peaks: [...frontier.peaks], cursor: last && cursorAt(last) };
    try {
      if (tile) await (await storage.tree()).advance(before, reached, [...tiles], subtrees);
    } catch {
      tile = undefined;
    }
  }
  return reached;
}
