import { existsSync, rmSync } from "node:fs";
import { type Connection, codeOf, connect, createPrivately } from "../sqlite/connection.js";

export const TILE_LEAVES = 256;

/** Leaves that follow one another within one tile. */
export interface Run {
  /** The index of the first of them in the tree. */
  readonly start: number;
  readonly hashes: string[];
  /** Each leaf's `threadId` and `seq`, with a space between. No signature covers these. */
  readonly owners: string[];
  /** On the run that fills its tile: the tile's root, and the store's position of its last leaf. */
  full?: { readonly root: string; readonly position: string };
}

/**
 * The Merkle tree's leaves and the root of every full tile of them, in a file of their own. It makes proofs quick, and
 * lets `verify` say what was there. It is derived and never trusted: what is read from it is held against a signed root.
 */
export interface Tiles {
  /** Racing processes save the same leaves, so the order in which they do it does not matter. */
  save(runs: readonly Run[]): void;
  read(number: number): Run | undefined;
  /** The full tiles from the first on, as far as there is no gap. */
  fullTiles(): NonNullable<Run["full"]>[];
  /** The last tile before `end` with a leaf of this thread. */
  lastWith(threadId: string, end: number): Run | undefined;
  close(): void;
}

const TABLES = `
  CREATE TABLE IF NOT EXISTS tiles (number INTEGER PRIMARY KEY, owners TEXT NOT NULL, hashes BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS roots (number INTEGER PRIMARY KEY, root TEXT NOT NULL, position TEXT NOT NULL);
`;

type Row = { number: number; owners: string; hashes: Buffer };

const runOf = (row: Row | undefined): Run | undefined =>
  row && {
    start: row.number * TILE_LEAVES,
    hashes: row.hashes.toString("hex").match(/.{64}/g) ?? [],
    owners: String(row.owners).split("\n").slice(1),
  };

function tilesOn(db: Connection): Tiles {
  const readRow = db.prepare<[number], Row>("SELECT * FROM tiles WHERE number = ?");
  const saveRow = db.prepare("INSERT OR REPLACE INTO tiles (number, owners, hashes) VALUES (?, ?, ?)");
  const saveRoot = db.prepare("INSERT OR REPLACE INTO roots (number, root, position) VALUES (?, ?, ?)");

  function saveRun({ start, hashes, owners, full }: Run): void {
    const [number, offset] = [Math.floor(start / TILE_LEAVES), start % TILE_LEAVES];
    const held = (offset === 0 && full ? undefined : runOf(readRow.get(number))) ?? { hashes: [], owners: [] };
    if (held.hashes.length < offset) return;
    if (held.hashes.length > offset + hashes.length && held.hashes[offset] === hashes[0]) return;
    saveRow.run(
      number,
      `\n${[...held.owners.slice(0, offset), ...owners].join("\n")}`,
      Buffer.from([...held.hashes.slice(0, offset), ...hashes].join(""), "hex"),
    );
    if (full) saveRoot.run(number, full.root, full.position);
  }

  return {
    save: db.transaction((runs: readonly Run[]) => runs.forEach(saveRun)).immediate,
    read: (number) => runOf(readRow.get(number)),
    fullTiles: () =>
      db
        .prepare<[], { number: number; root: string; position: string }>("SELECT * FROM roots ORDER BY number")
        .all()
        .filter(({ number }, place) => number === place),
    lastWith: (threadId, end) =>
      runOf(
        db
          .prepare<[number, string], Row>(
            "SELECT * FROM tiles WHERE number < ? AND instr(owners, ?) ORDER BY number DESC LIMIT 1",
          )
          .get(end, `\n${threadId} `),
      ),
    close: () => void db.close(),
  };
}

function openFile(path: string): Tiles {
  if (path !== ":memory:") createPrivately(path);
  const db = connect(path);
  try {
    // What a power cut spoils here is made again from the log.
    db.exec(`PRAGMA synchronous = OFF; ${TABLES}`);
    return tilesOn(db);
  } catch (error) {
    db.close();
    throw error;
  }
}

const pathOf = (filePrefix: string): string => `${filePrefix}-tree`;

export const hasTiles = (filePrefix: string | undefined): boolean =>
  filePrefix !== undefined && existsSync(pathOf(filePrefix));

export const openTiles = (filePrefix: string | undefined): Tiles =>
  openFile(filePrefix === undefined ? ":memory:" : pathOf(filePrefix));

/** Empty tiles in place of the old ones; or in memory, for someone who may only read the ledger. */
export function openNewTiles(filePrefix: string | undefined): Tiles {
  try {
    if (filePrefix !== undefined) for (const end of ["", "-journal"]) rmSync(pathOf(filePrefix) + end, { force: true });
    return openTiles(filePrefix);
  } catch (error) {
    if (!/READONLY|CANTOPEN|EACCES|EPERM|EROFS/.test(codeOf(error))) throw error;
    return openTiles(undefined);
  }
}
