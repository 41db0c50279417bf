import { randomUUID } from "node:crypto";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { claimOf } from "../../integrity/checkpoint.js";
import type { TreeHead } from "../../integrity/proofs.js";
import type { OpenedStore } from "../../stores/open.js";
import type { EventStore } from "../../stores/store.js";
import type { Seal } from "./stored-checkpoint.js";

// A store that is swapped for an older copy takes its checkpoint back with it, so the signer keeps one outside it too.

type Place = NonNullable<Seal["last"]>;

export interface LastSigned extends TreeHead {
  /** The log's first event, by which a new ledger in an old one's place is told from a copy of it. */
  readonly first: Place;
  readonly last: Place;
}

const pathOf = ({ filePrefix }: OpenedStore): string => `${filePrefix}-signed`;
const holds = async (store: EventStore, { position, hash }: Place): Promise<boolean> =>
  (await store.hashAt(position)) === hash;

export const wayOn = (opened: OpenedStore): string =>
  `If the store was set back on purpose, delete ${pathOf(opened)} to go on from there.`;

function readFile(opened: OpenedStore): LastSigned | undefined {
  try {
    const { note, first, last } = JSON.parse(readFileSync(pathOf(opened), "utf8"));
    const tree = claimOf(note);
    const whole = [first, last].every(({ position, hash }) => typeof position === "string" && typeof hash === "string");
    return tree && whole ? { ...tree, first, last } : undefined;
  } catch {
    return undefined;
  }
}

/** What was last signed on this machine for this log, if anything. */
export async function lastSigned(opened: OpenedStore): Promise<LastSigned | undefined> {
  const signed = opened.filePrefix === undefined ? undefined : readFile(opened);
  return signed && (await holds(opened.store, signed.first)) ? signed : undefined;
}

export const isSetBack = async ({ store }: OpenedStore, signed: LastSigned | undefined): Promise<boolean> =>
  signed !== undefined && !(await holds(store, signed.last));

export const forgetSigned = (opened: OpenedStore): void => rmSync(pathOf(opened), { force: true });

async function firstEvent(store: EventStore): Promise<Place | undefined> {
  for await (const [event] of store.readAll({ withText: false, withRecord: false }))
    return event && { position: event.position, hash: event.hash };
  return undefined;
}

/** Every note is true of the log, so it does no harm if a racing writer's older one lands last. */
export async function keepSigned(opened: OpenedStore, { note, last }: Seal, before?: LastSigned): Promise<void> {
  if (opened.filePrefix === undefined || !last) return;
  const first = before?.first ?? (await firstEvent(opened.store));
  const draft = `${pathOf(opened)}.${randomUUID()}`;
  try {
    writeFileSync(draft, JSON.stringify({ note, first, last }), { mode: 0o600 });
    renameSync(draft, pathOf(opened));
  } catch {
    // The checkpoint is in the store. Only this second guard is missing, until the next one.
    rmSync(draft, { force: true });
  }
}
