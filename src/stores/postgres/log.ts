import { refuse } from "../../domain/errors.js";
import type { SealedEvent } from "../../integrity/seal.js";
import type { Append, EventStore, PlacedEvent, Scan } from "../store.js";
import type { Database } from "./connection.js";
import { SEPARATOR } from "./log-schema.js";

const MOST_EVENTS = 1024;
const MOST_BYTES = 8 * 1024 * 1024;

type Row = [position: string, id: string, seq: number, hash: string, record: string, ...texts: (string | null)[]];

const sealedOf = ([, threadId, seq, hash, record, salt, text]: Row): SealedEvent => ({
  threadId,
  seq,
  hash,
  record,
  salt: salt ?? undefined,
  text: text ?? undefined,
});

/** One text for a column's values. As an array, each of their quotes would be escaped here and unescaped there. */
function joined(values: readonly (string | number | undefined)[]): string {
  if (values.some((value) => typeof value === "string" && value.includes(SEPARATOR)))
    refuse("INVALID_INPUT", "An event holds a control character, and so is not canonical JSON.");
  return values.join(SEPARATOR);
}

function scanSql({ withText, withRecord = true }: Scan): string {
  const columns = `position, thread_id, seq, hash, ${withRecord ? "record" : "''"}${withText ? ", salt, data" : ""}`;
  const bytes = `octet_length(record)${withText ? " + coalesce(octet_length(data), 0)" : ""}`;
  return `
    SELECT ${columns} FROM (
      SELECT *, sum(${bytes}) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) - (${bytes}) AS bytes_before
      FROM council_log.events WHERE position > $1 AND position <= $2
      ORDER BY position LIMIT ${MOST_EVENTS}
    ) batch WHERE bytes_before < ${MOST_BYTES} ORDER BY position`;
}

export function logIn({ query, name, close }: Database): EventStore {
  async function append({ expected, events }: Append): Promise<Set<string>> {
    const columns = (["threadId", "seq", "hash", "record", "salt", "text"] as const).map((field) =>
      events.map((event) => event[field]),
    );
    const erased = events.filter(({ erases }) => erases).map(({ threadId }) => threadId);
    const values = [[...expected.keys()], [...expected.values()], ...columns, erased].map(joined);
    const rows = await query<[string[]]>("SELECT council_log.append($1, $2, $3, $4, $5, $6, $7, $8, $9)", values);
    return new Set(rows[0]?.[0]);
  }

  async function head(): Promise<string | undefined> {
    const sql = "SELECT min(position), max(position) FROM council_log.events";
    const [first, last] = (await query<[string | null, string | null]>(sql))[0] ?? [];
    // An event placed where no scan reaches would be shown with its thread and never verified.
    if (Number(first ?? 1) >= 1 && Number.isSafeInteger(Number(last))) return last ?? undefined;
    return refuse(
      "STORE_DAMAGED",
      `${name} holds an event outside the log's order, so it was tampered with. Restore it from a backup.`,
    );
  }

  return {
    append,
    appendInOrder: append,
    async readThread(threadId) {
      // PostgreSQL's text cannot hold this character, and no thread's id does.
      if (threadId.includes("\0")) return [];
      const sql = "SELECT * FROM council_log.events WHERE thread_id = $1 ORDER BY seq";
      return (await query<Row>(sql, [threadId])).map(sealedOf);
    },
    async *readAll(scan) {
      const last = Number((await head()) ?? 0);
      for (let after = Number(scan.after ?? 0); after < last;) {
        const rows = await query<Row>(scanSql(scan), [after, last]);
        if (rows.length === 0) return;
        after = Number(rows.at(-1)?.[0]);
        yield rows.map((row): PlacedEvent => ({ ...sealedOf(row), position: row[0] }));
      }
    },
    head,
    async hashAt(position) {
      if (!/^\d{1,18}$/.test(position)) return undefined;
      return (await query<[string]>("SELECT hash FROM council_log.events WHERE position = $1", [position]))[0]?.[0];
    },
    pendingErasures: async () => (await query<[string]>("SELECT thread_id FROM council_log.pending_erasures")).flat(),
    async destroyText(threadIds) {
      const sql = `UPDATE council_log.events SET salt = NULL, data = NULL
        WHERE thread_id = ANY ($1) AND (salt IS NOT NULL OR data IS NOT NULL)`;
      await query(sql, [threadIds]);
      return true;
    },
    async completeErasures(threadIds) {
      await query("DELETE FROM council_log.pending_erasures WHERE thread_id = ANY ($1)", [threadIds]);
    },
    async readRegister(register) {
      const sql = "SELECT value, revision FROM council_log.registers WHERE name = $1";
      const [row] = await query<[string, string]>(sql, [register]);
      return row && { value: row[0], revision: Number(row[1]) };
    },
    async writeRegister(register, value, revision) {
      const sql =
        revision === 0
          ? "INSERT INTO council_log.registers VALUES ($1, $3::bigint + 1, $2) ON CONFLICT DO NOTHING"
          : "UPDATE council_log.registers SET value = $2, revision = revision + 1 WHERE name = $1 AND revision = $3";
      return (await query(`${sql} RETURNING 1`, [register, value, revision])).length === 1;
    },
    close,
  };
}
