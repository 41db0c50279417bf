import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { refuse } from "../domain/errors.js";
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

/** One folder for the user, wherever a verb is run, so that an erasure finds all of this user's derived files. */
function cacheFolder(): string {
  const named = process.env.XDG_CACHE_HOME;
  return join(named && isAbsolute(named) ? named : join(homedir(), ".cache"), "council-ledger");
}

export interface StoreOptions {
  /** For a process that has other work to do while a commit is under way. It costs a thread. */
  readonly commitsInBackground?: boolean | undefined;
}

export async function openStore(
  location: string,
  presence: Presence,
  options: StoreOptions = {},
): Promise<OpenedStore> {
  if (/^\s*(esdb|kurrentdb)(\+\w+)?:/i.test(location)) {
    const { openEventStoreDb } = await import("./eventstore/store.js");
    const store = await openEventStoreDb(location, presence);
    return { store, name: store.name, filePrefix: join(cacheFolder(), store.id), remote: true };
  }
  // As a path, a mistyped address would become a new ledger in a folder that is named for its password.
  if (location.includes("://")) {
    refuse(
      "INVALID_USAGE",
      "A store is a file's path, or an address that starts with esdb:// or kurrentdb://.",
      "store",
    );
  }
  const file = openSqliteStore(location, presence);
  if (location === IN_MEMORY) return { store: file, name: location, filePrefix: undefined, remote: false };
  const store = options.commitsInBackground
    ? (await import("./sqlite/background.js")).appendingInBackground(file, file.path)
    : file;
  return { store, name: location, filePrefix: file.path, remote: false };
}
