// What the rollback guard holds: the last checkpoint that was signed on this machine.
import { cursorAt, isOnLog } from "../../handlers/subscription.js";
import { claimOf } from "../../integrity/checkpoint.js";
import type { TreeHead } from "../../integrity/proofs.js";
import type { Storage } from "../../stores/storage.js";
import type { Cursor, EventStore } from "../../stores/store.js";
import type { SignedCheckpoint } from "./stored-checkpoint.js";

export interface LastSigned extends TreeHead {
  /** The log's first event, by which a new ledger in an old one's place is told from a copy of it. */
  readonly first: Cursor;
  readonly last: Cursor;
}

export const rollbackAdvice = ({ guard }: Storage): string =>
  `If the store was set back on purpose, delete ${guard.name} to go on from there.`;

function parsed(value: string | undefined): LastSigned | undefined {
  try {
    const { note, first, last } = JSON.parse(value ?? "");
    const tree = claimOf(note);
    const whole = [first, last].every(({ position, hash }) => typeof position === "string" && typeof hash === "string");
    return tree && whole ? { ...tree, first, last } : undefined;
  } catch {
    return undefined;
  }
}

export async function lastSigned({ store, guard }: Storage): Promise<LastSigned | undefined> {
  const signed = parsed(await guard.read());
  return signed && (await isOnLog(store, signed.first)) ? signed : undefined;
}

async function firstEvent(store: EventStore): Promise<Cursor | undefined> {
  for await (const [event] of store.readAll({ withText: false, withRecord: false })) return event && cursorAt(event);
  return undefined;
}

/** Every note is true of the log, so it does no harm if a racing writer's older one lands last. */
export async function keepSigned(
  { store, guard }: Storage,
  { note, last }: SignedCheckpoint,
  before?: LastSigned,
): Promise<void> {
  if (last) await guard.write(JSON.stringify({ note, first: before?.first ?? (await firstEvent(store)), last }));
}
