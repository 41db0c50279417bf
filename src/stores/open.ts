import { openSqliteStore } from "./sqlite/store.js";
import type { EventStore, Presence } from "./store.js";

export const IN_MEMORY = ":memory:";

export interface OpenedStore {
  readonly store: EventStore;
  /** Where it is, with no password. */
  readonly name: string;
  /** The path that this machine's derived files start with, or nothing if they are kept in memory. */
  readonly filePrefix: string | undefined;
  /** Whether the store is a server, with no folder of its own for a signing key. */
  readonly remote: boolean;
}

export const storeLocation = (given: string | undefined): string =>
  given || process.env.COUNCIL_STORE || ".council/ledger.db";

export async function openStore(location: string, presence: Presence): Promise<OpenedStore> {
  const store = openSqliteStore(location, presence);
  return { store, name: location, filePrefix: location === IN_MEMORY ? undefined : store.path, remote: false };
}
