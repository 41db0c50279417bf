import type { PlacedEvent, Scan } from "../store.js";
import type { Connection } from "./connection.js";

const MOST_EVENTS = 1024;
const MOST_CHARACTERS = 8 * 1024 * 1024;

type Row = [
  position: number,
  threadId: string | null,
  seq: number,
  hash: string,
  record: string,
  salt?: string | null,
  text?: string | null,
];

/** Reads the next batch up to position `last`. No statement stays open between batches, so a slow reader holds up no one. */
export function scanner(
  db: Connection,
  { withText, briefsOnly, withRecord = true, share }: Scan,
): (after: number, last: number) => PlacedEvent[] {
  const textAt = briefsOnly ? "iif(e.seq = 0, e.position, NULL)" : "e.position";
  const rows = db
    .prepare<[number, number], Row>(
      `SELECT e.position, t.id, e.seq, e.hash, ${withRecord ? "e.record" : "''"} ${withText ? ", x.salt, x.data" : ""}
       FROM events e LEFT JOIN threads t ON t.key = e.thread ${withText ? `LEFT JOIN texts x ON x.position = ${textAt}` : ""}
       WHERE e.position > ? AND e.position <= ? ${share ? `AND e.thread % ${share.of} = ${share.part}` : ""}
       ORDER BY e.position LIMIT ${MOST_EVENTS}`,
    )
    .raw();
  return (after, last) => {
    const batch: PlacedEvent[] = [];
    let characters = 0;
    // Records alone are small enough to fetch in one call, which is quicker.
    const found = withText ? rows.iterate(after, last) : rows.all(after, last);
    for (const [position, threadId, seq, hash, record, salt, text] of found) {
      batch.push({
        position: String(position),
        threadId: threadId ?? "",
        seq,
        hash,
        record,
        salt: salt || undefined,
        text: text || undefined,
      });
      characters += record.length + (text?.length ?? 0);
      if (withText && characters > MOST_CHARACTERS) break;
    }
    return batch;
  };
}
