import type { SealedEvent } from "../../integrity/seal.js";
import type { Connection } from "./connection.js";
import { labelOf } from "./entries.js";
import { eventIn, type Layout, type Said, saidIn } from "./layout.js";

export async function lengthOf(connection: Connection, stream: string): Promise<number> {
  const last = await connection.readLast(stream);
  return last ? Number(last.revision) + 1 : 0;
}

/** A thread's texts by commitment, or nothing once they are erased. Those that no record names are never asked for. */
export async function readTexts(
  connection: Connection,
  layout: Layout,
  threadId: string,
): Promise<Map<string, Said> | undefined> {
  const entries = await connection.readUnlessGone(layout.texts + threadId);
  // Reversed, so that nothing appended later can take the place of a text.
  return entries === "gone"
    ? undefined
    : new Map(entries.reverse().map((entry) => [labelOf(entry, "commitment"), saidIn(entry)]));
}

export async function readThread(connection: Connection, layout: Layout, threadId: string): Promise<SealedEvent[]> {
  // The records first, since each one's text was stored before it.
  let records = await connection.read(layout.records + threadId);
  if (records.length === 0) return [];
  const texts = await readTexts(connection, layout, threadId);
  // If the erasure fell between the two reads, the event that accounts for it is still to be fetched.
  if (!texts)
    records = records.concat(await connection.read(layout.records + threadId, Number(records.at(-1)?.revision) + 1));
  return records.map((entry) => eventIn(entry, threadId, texts?.get(labelOf(entry, "commitment"))));
}
