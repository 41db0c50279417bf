import { randomUUID } from "node:crypto";
import type { EventData, RecordedEvent } from "@eventstore/db-client";

export type Labels = Readonly<Record<string, string | undefined>>;

/** An EventStoreDB event to write. Its id is drawn once, so the server knows a resent one for what it is. */
export type NewEntry = EventData & { readonly data: Uint8Array; readonly metadata: Uint8Array };
export type Entry = RecordedEvent;

/** The server takes 1 MiB in one append. */
const MOST_BYTES = 960 * 1024;
const encoder = new TextEncoder();

/** Binary, because the client would parse and rewrite JSON, and hashes need the exact bytes. */
export const newEntry = (type: string, body: string, labels: Labels = {}): NewEntry =>
  ({
    id: randomUUID(),
    contentType: "application/octet-stream",
    type,
    data: encoder.encode(body),
    metadata: encoder.encode(JSON.stringify(labels)),
  }) as NewEntry;

export const bodyOf = ({ data }: Entry): string =>
  data instanceof Uint8Array
    ? Buffer.from(data.buffer, data.byteOffset, data.length).toString()
    : (JSON.stringify(data) ?? "");

/** Empty where it is missing, as on an entry that another program wrote. */
export const labelOf = ({ metadata }: Entry, name: string): string => String((metadata as Labels | null)?.[name] ?? "");

/** Splits entries into runs that each fit one append. */
export function appendable(entries: readonly NewEntry[]): NewEntry[][] {
  const runs: NewEntry[][] = [];
  let room = 0;
  for (const entry of entries) {
    const bytes = entry.data.length + entry.metadata.length + 2 * entry.type.length;
    if (bytes > room) {
      runs.push([]);
      room = MOST_BYTES;
    }
    runs.at(-1)?.push(entry);
    room -= bytes;
  }
  return runs;
}
