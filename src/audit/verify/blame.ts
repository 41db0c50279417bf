import { addLeaf, emptyFrontier, isHash, rootOf } from "../../integrity/merkle.js";
import type { TreeHead } from "../../integrity/proofs.js";
import { hashOf } from "../../integrity/seal.js";
import { openScratch, type Scratch } from "../../stores/scratch/database.js";
import type { Storage } from "../../stores/storage.js";
import { TILE_LEAVES } from "../../stores/tree.js";
import { fault, type Report } from "./problems.js";

const TABLES = `
  CREATE TABLE signed (place INTEGER PRIMARY KEY, hash TEXT UNIQUE, threadId TEXT, seq INTEGER, found INTEGER DEFAULT 0);
  CREATE TABLE strangers (threadId TEXT, seq INTEGER, after INTEGER);
  CREATE INDEX by_thread ON strangers (threadId, seq)`;

/** Copies the tree's leaves out of the tiles. False unless they have the signed root, which shows that they are true. */
async function copySigned(db: Scratch, storage: Storage, tree: TreeHead): Promise<boolean> {
  const add = db.prepare("INSERT OR IGNORE INTO signed (place, hash, threadId, seq) VALUES (?, ?, ?, ?)");
  const frontier = emptyFrontier();
  try {
    while (frontier.size < tree.size) {
      const tile = await (await storage.tree()).tile(frontier.size / TILE_LEAVES);
      if (!tile?.hashes.length) return false;
      for (const [place, hash] of tile.hashes.slice(0, tree.size - frontier.size).entries()) {
        const [threadId, seq] = tile.owners[place]?.split(" ") ?? [];
        if (!isHash(hash)) return false;
        add.run(frontier.size, hash, threadId, Number(seq));
        addLeaf(frontier, hash);
      }
    }
    return rootOf(frontier) === tree.root;
  } catch {
    // Without them the mismatch is still reported, only with no name.
    return false;
  }
}

/** Events that stand together as they did in the tree. */
interface Stretch {
  readonly threadId: string;
  readonly seq: number;
  readonly first: number;
  last: number;
}

/** Marks the signed leaves that the log holds, and notes its other events. Where the order breaks, the shorter side moved. */
async function compare({ store }: Storage, db: Scratch, report: Report): Promise<void> {
  const find = db.prepare<[string], number>("UPDATE signed SET found = 1 WHERE hash = ? RETURNING place").pluck();
  const addStranger = db.prepare("INSERT INTO strangers VALUES (?, ?, ?)");
  let [earlier, current]: (Stretch | undefined)[] = [];
  function judge(): void {
    if (!earlier || !current || current.first > earlier.last) return;
    const longer = earlier.last - earlier.first - (current.last - current.first);
    if (longer <= 0) report(fault("EVENT_MOVED", earlier.threadId, earlier.seq));
    if (longer >= 0) report(fault("EVENT_MOVED", current.threadId, current.seq));
  }
  let met = 0;
  for await (const batch of store.readAll({ withText: false })) {
    for (const { threadId, seq, record } of batch) {
      const place = find.get(hashOf(record));
      if (place === undefined) addStranger.run(threadId, seq, met);
      else if (current && place === current.last + 1) current.last = place;
      else {
        judge();
        [earlier, current] = [current, { threadId, seq, first: place, last: place }];
      }
      if (place !== undefined) met++;
    }
  }
  judge();
  // Those behind every signed leaf are simply newer, unless they stand in for a lost one.
  const inserted = db.prepare<[number], { threadId: string; seq: number }>(
    `SELECT threadId, min(seq) AS seq FROM strangers
     WHERE after < ? AND threadId NOT IN (SELECT threadId FROM signed WHERE NOT found AND threadId NOT NULL) GROUP BY threadId`,
  );
  for (const { threadId, seq } of inserted.iterate(met)) report(fault("EVENT_INSERTED", threadId, seq));
}

type Loss = { threadId: string; seq: number; replaced: number; lastKept: number | null };

/** Says which threads make the log differ from a signed tree. False if the stored tree can no longer tell. */
export async function blame(storage: Storage, tree: TreeHead, report: Report): Promise<boolean> {
  using db = openScratch(storage.inMemory ? "memory" : "disk", TABLES);
  if (!(await copySigned(db, storage, tree))) return false;
  await compare(storage, db, report);
  const losses = db.prepare<[], Loss>(
    `SELECT *, EXISTS (SELECT 1 FROM strangers s WHERE s.threadId = l.threadId AND s.seq = l.seq) AS replaced FROM (
         SELECT threadId, min(seq) FILTER (WHERE NOT found) AS seq, max(seq) FILTER (WHERE found) AS lastKept
         FROM signed GROUP BY threadId) l WHERE seq NOT NULL`,
  );
  for (const { threadId, seq, replaced, lastKept } of losses.iterate()) {
    const gone = lastKept === null ? "THREAD_DROPPED" : lastKept < seq ? "TAIL_DROPPED" : "EVENT_MISSING";
    report(fault(replaced ? "EVENT_REWRITTEN" : gone, threadId, seq));
  }
  return true;
}
