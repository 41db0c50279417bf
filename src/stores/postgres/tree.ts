import { type Tree, type TreeProgress, threadsIn } from "../tree.js";
import { createSchema, type Database, isMissing } from "./connection.js";

const SCHEMA = `
  CREATE SCHEMA council_tree;
  CREATE TABLE council_tree.progress (size bigint NOT NULL, peaks text[] NOT NULL, position text, hash text);
  INSERT INTO council_tree.progress VALUES (0, '{}');
  CREATE TABLE council_tree.tiles (number int PRIMARY KEY, hashes bytea NOT NULL, owners text[] NOT NULL);
  CREATE TABLE council_tree.subtrees (key bigint PRIMARY KEY, root text NOT NULL);
  CREATE TABLE council_tree.thread_tiles (thread_id text COLLATE "C", number int, PRIMARY KEY (thread_id, number));`;

// The lock on the progress row orders the servers, and its condition is checked again after any wait for that lock.
const ADVANCE = `
  WITH moved AS (
    UPDATE council_tree.progress SET size = $2, peaks = $3, position = $4, hash = $5 WHERE size >= $1 AND size < $2 RETURNING 1
  ), given AS (
    SELECT tile.* FROM moved, json_to_recordset($6) AS tile (number int, hashes text, owners text[], threads text[])
  ), tiles AS (
    INSERT INTO council_tree.tiles SELECT number, decode(hashes, 'hex'), owners FROM given
    ON CONFLICT (number) DO UPDATE SET hashes = excluded.hashes, owners = excluded.owners
  ), threads AS (
    INSERT INTO council_tree.thread_tiles SELECT unnest(threads), number FROM given ON CONFLICT DO NOTHING
  )
  INSERT INTO council_tree.subtrees SELECT (pair ->> 0)::bigint, pair ->> 1 FROM moved, json_array_elements($7) pair
  ON CONFLICT (key) DO UPDATE SET root = excluded.root`;

export async function openTree(db: Database): Promise<Tree> {
  const { query } = db;
  const first = async <Row extends unknown[]>(sql: string, ...values: unknown[]): Promise<Row | undefined> =>
    (await query<Row>(sql, values))[0];
  const reset = async (): Promise<void> => void (await query(`DROP SCHEMA IF EXISTS council_tree CASCADE; ${SCHEMA}`));

  async function progress(): Promise<TreeProgress> {
    const row = await first<[string, string[], string | null, string]>("SELECT * FROM council_tree.progress");
    if (!row) return reset().then(progress);
    const [size, peaks, position, hash] = row;
    return { size: Number(size), peaks, cursor: position === null ? undefined : { position, hash } };
  }

  await progress().catch((error: unknown) => (isMissing(error) ? createSchema(db, SCHEMA) : Promise.reject(error)));
  return {
    progress,
    async advance(from, { size, peaks, cursor }, tiles, subtrees) {
      const rows = tiles.map((tile) => ({ ...tile, hashes: tile.hashes.join(""), threads: threadsIn(tile) }));
      const documents = [JSON.stringify(rows), JSON.stringify(subtrees)];
      await query(ADVANCE, [from, size, peaks, cursor?.position, cursor?.hash, ...documents]);
    },
    async tile(number) {
      const sql = "SELECT encode(hashes, 'hex'), owners FROM council_tree.tiles WHERE number = $1";
      const row = await first<[string, string[]]>(sql, number);
      return row && { number, hashes: row[0].match(/.{64}/g) ?? [], owners: row[1] };
    },
    subtree: async (key) => (await first<[string]>("SELECT root FROM council_tree.subtrees WHERE key = $1", key))?.[0],
    async lastTileWith(threadId, end) {
      const sql = "SELECT max(number) FROM council_tree.thread_tiles WHERE thread_id = $1 AND number < $2::bigint";
      return (await first<[number | null]>(sql, threadId, end))?.[0] ?? undefined;
    },
    reset,
    close: async () => {},
  };
}
