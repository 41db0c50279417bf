import { rmSync } from "node:fs";
import { emptyTree, type Tree, type TreeProgress, threadsIn } from "../tree.js";
import { type Connection, connect, createPrivately, fileId, guarded, isForbidden, NO_FILE } from "./connection.js";

// What a power cut spoils here is made again from the log.
const TABLES = `
  PRAGMA synchronous = OFF;
  CREATE TABLE IF NOT EXISTS progress (only INTEGER PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS tiles (number INTEGER PRIMARY KEY, owners TEXT NOT NULL, hashes BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS subtrees (key INTEGER PRIMARY KEY, root TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS threads (id TEXT, tile INTEGER, PRIMARY KEY (id, tile)) WITHOUT ROWID;
`;

function openFile(path: string): Connection {
  if (path !== NO_FILE) createPrivately(path);
  const db = connect(path);
  try {
    return db.exec(TABLES);
  } catch (error) {
    db.close();
    throw error;
  }
}

function progressIn(db: Connection): TreeProgress {
  const json = db.prepare<[], string>("SELECT json FROM progress").pluck().get();
  return json ? JSON.parse(json) : emptyTree;
}

function advance(db: Connection, ...[from, to, tiles, subtrees]: Parameters<Tree["advance"]>): void {
  const { size } = progressIn(db);
  if (size < from || size >= to.size) return;
  db.prepare("REPLACE INTO progress VALUES (1, ?)").run(JSON.stringify(to));
  // A tile only ever grows. If the log now says otherwise, the old leaves are the evidence of what it held.
  const saveTile = db.prepare(
    `INSERT INTO tiles VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET owners = excluded.owners, hashes = excluded.hashes
     WHERE hashes = substr(excluded.hashes, 1, length(hashes))`,
  );
  const saveThreads = db.prepare("INSERT OR IGNORE INTO threads SELECT value, ? FROM json_each(?)");
  const saveSubtree = db.prepare("REPLACE INTO subtrees VALUES (?, ?)");
  for (const tile of tiles) {
    saveTile.run(tile.number, `\n${tile.owners.join("\n")}`, Buffer.from(tile.hashes.join(""), "hex"));
    saveThreads.run(tile.number, JSON.stringify(threadsIn(tile)));
  }
  for (const subtree of subtrees) saveSubtree.run(...subtree);
}

/** The tree in a file of its own. Someone who may not write there gets one in memory from `reset`. */
export function openSqliteTree(path: string): Tree {
  let opened: { db: Connection; file: number | undefined } | undefined;
  function forget(): void {
    opened?.db.close();
    opened = undefined;
  }
  const use = async <Result>(work: (db: Connection) => Result): Promise<Result> =>
    guarded(path, () => {
      // Another process may have replaced the file.
      if (opened && !opened.db.memory && opened.file !== fileId(path)) forget();
      opened ??= { db: openFile(path), file: fileId(path) };
      return work(opened.db);
    });
  const value = <Value>(sql: string, ...parameters: unknown[]): Promise<Value | undefined> =>
    use((db) => db.prepare<unknown[], Value>(sql).pluck().get(parameters) ?? undefined);

  return {
    progress: () => use(progressIn),
    advance: (...step) => use((db) => db.transaction(advance).immediate(db, ...step)),
    tile: (number) =>
      use((db) => {
        const row = db
          .prepare<[number], { owners: string; hashes: Buffer }>("SELECT * FROM tiles WHERE number = ?")
          .get(number);
        return (
          row && {
            number,
            hashes: row.hashes.toString("hex").match(/.{64}/g) ?? [],
            owners: String(row.owners).split("\n").slice(1),
          }
        );
      }),
    subtree: (key) => value("SELECT root FROM subtrees WHERE key = ?", key),
    lastTileWith: (threadId, end) => value("SELECT max(tile) FROM threads WHERE id = ? AND tile < ?", threadId, end),
    reset: async () =>
      guarded(path, () => {
        forget();
        try {
          if (path !== NO_FILE) for (const end of ["", "-journal"]) rmSync(path + end, { force: true });
          opened = { db: openFile(path), file: fileId(path) };
        } catch (error) {
          if (!isForbidden(error)) throw error;
          opened = { db: openFile(NO_FILE), file: undefined };
        }
      }),
    close: async () => forget(),
  };
}
