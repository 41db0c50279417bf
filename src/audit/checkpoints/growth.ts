import { setImmediate as nextTurn } from "node:timers/promises";
import { refuse } from "../../domain/errors.js";
import { addLeaf, type Frontier, isHash } from "../../integrity/merkle.js";
import type { EventStore, PlacedEvent } from "../../stores/store.js";
import { type Run, TILE_LEAVES } from "../../stores/trust/tiles.js";

export interface Growth {
  readonly runs: readonly Run[];
  readonly last: PlacedEvent;
}

/** Adds the events after a position to a tree, and yields each batch of them cut to fit the tiles. */
export async function* grow(store: EventStore, frontier: Frontier, after: string | undefined): AsyncGenerator<Growth> {
  let tileRoot = "";
  const noteTile = (leaves: number, root: string): void => {
    if (leaves === TILE_LEAVES) tileRoot = root;
  };
  for await (const batch of store.readAll({ after, withText: false, withRecord: false })) {
    const runs: Run[] = [];
    let run: Run | undefined;
    for (const { threadId, seq, hash, position } of batch) {
      if (!isHash(hash)) refuse("STORE_DAMAGED", `Event ${seq} of thread ${threadId} has no hash. Run council verify.`);
      if (!run || run.full) {
        run = { start: frontier.size, hashes: [], owners: [] };
        runs.push(run);
      }
      run.hashes.push(hash);
      run.owners.push(`${threadId} ${seq}`);
      addLeaf(frontier, hash, noteTile);
      if (frontier.size % TILE_LEAVES === 0) run.full = { root: tileRoot, position };
    }
    const last = batch.at(-1);
    if (last) yield { runs, last };
    // Commands that are waiting go first.
    await nextTurn();
  }
}
