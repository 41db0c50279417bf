import type { Sender } from "../domain/command.js";
import { LedgerError } from "../domain/errors.js";
import type { Engine } from "../handlers/commands/engine.js";
import type { Storage } from "../handlers/storage.js";
import { openEngine, openStorage, type StoreOptions, storeLocation } from "../open.js";
import { NoLedgerError, type Presence } from "../stores/store.js";
import type { VerbOptions, WriterOptions } from "./define.js";

/** Whoever can run the command line on a store can write to its file anyway. */
export const asPrincipal: Sender = { via: "cli", role: "principal" };

export async function withOpen<Opened extends Storage>(
  opened: Opened,
  work: (opened: Opened) => Promise<unknown>,
): Promise<void> {
  await Promise.try(work, opened).finally(() => opened.close());
}

/** Opens the store for a verb that only reads, and so never creates one. */
export const reading = async ({ store }: VerbOptions, work: (storage: Storage) => Promise<unknown>): Promise<void> =>
  withOpen(await openStorage(storeLocation(store), "existing"), work);

export async function writing(
  { store, config, commitsInBackground, projectsItself }: WriterOptions & StoreOptions,
  presence: Presence,
  work: (engine: Engine) => Promise<unknown>,
): Promise<void> {
  const { loadSettings } = await import("../runner/config-file.js");
  const [settings, options] = [await loadSettings(config), { commitsInBackground, projectsItself }];
  return withOpen(await openEngine(storeLocation(store), presence, settings, options), work);
}

/** For a verb about one thread: where there is no ledger, there is no such thread. */
export function asMissingThread(error: unknown): never {
  throw error instanceof NoLedgerError ? new LedgerError("THREAD_NOT_FOUND", error.message, "threadId") : error;
}
