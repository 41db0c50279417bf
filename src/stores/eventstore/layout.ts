import { randomUUID } from "node:crypto";
import type { Position } from "@eventstore/db-client";
import { refuse } from "../../domain/errors.js";
import type { SealedEvent } from "../../integrity/seal.js";
import { checkFormat, FORMAT, NoLedgerError, type Presence } from "../store.js";
import type { Address } from "./address.js";
import type { Connection } from "./connection.js";
import { bodyOf, type Entry, labelOf, type NewEntry, newEntry } from "./entries.js";

/** Where one ledger's parts are. The three prefixes are followed by a thread's id or a register's name. */
export interface Layout {
  /** Drawn when the ledger was made, so it is the same under every address and new after a wipe. */
  readonly id: string;
  /** Nothing of this ledger comes before it in `$all`. */
  readonly origin: Position | undefined;
  readonly records: string;
  readonly texts: string;
  readonly registers: string;
  readonly erasures: string;
}

export async function openLayout(
  connection: Connection,
  { ledger, name }: Address,
  presence: Presence,
  toWrite: boolean,
): Promise<Layout> {
  const prefix = `council.${ledger}.`;
  const stream = `${prefix}format`;
  const stamp = (id: string, revision: number): Promise<unknown> =>
    connection.append(stream, [newEntry("format", "", { format: String(FORMAT), id })], revision);
  let stamps = await connection.read(stream);
  if (stamps.length === 0) {
    if (presence === "existing") throw new NoLedgerError(name);
    // Of several that race to make it, all read the winner's.
    await stamp(randomUUID(), 0);
    stamps = await connection.read(stream);
  }
  const [first, last] = [stamps[0], stamps.at(-1)];
  const [format, id] = last ? [Number(labelOf(last, "format")), labelOf(last, "id")] : [0, ""];
  checkFormat(name, format);
  // The id names local files, so nothing else may pass for one.
  if (!(format >= 1) || !/^[0-9a-f-]{36}$/.test(id)) {
    refuse("STORE_UNAVAILABLE", `Cannot use ${name}: ${stream} is another program's stream. Choose another ?ledger=.`);
  }
  // The streams are the same in both formats. An earlier version reads the last stamp, and refuses.
  if (format < FORMAT && toWrite) await stamp(id, stamps.length);
  // Older servers give a stream's entries the greatest position in place of their own.
  const placed = first?.revision === 0n && first.position && first.position.commit < 2n ** 63n;
  return {
    id,
    origin: placed ? first?.position : undefined,
    records: `${prefix}thread-`,
    texts: `${prefix}text-`,
    registers: `${prefix}register-`,
    erasures: `${prefix}erasures`,
  };
}

export type Said = Pick<SealedEvent, "text" | "salt">;

/** An event's two entries. The commitment is on both, and links them. */
export function entriesOf({ record, hash, text, salt }: SealedEvent): { record: NewEntry; text?: NewEntry } {
  const { kind, commitment } = JSON.parse(record) as { kind: string; commitment: string };
  if (text === undefined) return { record: newEntry(kind, record, { hash }) };
  return { record: newEntry(kind, record, { hash, commitment }), text: newEntry("text", text, { commitment, salt }) };
}

export const saidIn = (entry: Entry): Said => ({ text: bodyOf(entry), salt: labelOf(entry, "salt") });

export const eventIn = (entry: Entry, threadId: string, said: Said | undefined): SealedEvent => ({
  threadId,
  seq: Number(entry.revision),
  record: bodyOf(entry),
  hash: labelOf(entry, "hash"),
  salt: said?.salt,
  text: said?.text,
});
