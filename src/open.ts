// The one place that chooses adapters and starts subscribers. Each verb loads only the code that it needs.
import { existsSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { refuse } from "./domain/errors.js";
import type { Settings } from "./domain/settings.js";
import type { Engine } from "./handlers/commands/engine.js";
import type { WrittenSettings } from "./handlers/gate-file.js";
import { userFolder } from "./runner/user-folders.js";
import { guardInFile, noGuard } from "./stores/local/rollback-guard.js";
import { keyInFile, keyInMemory } from "./stores/local/signing-key.js";
import { openSqliteStore } from "./stores/sqlite/store.js";
import type { Storage, Workers } from "./stores/storage.js";
import type { Presence } from "./stores/store.js";

export const IN_MEMORY = ":memory:";

export const storeLocation = (given: string | undefined): string =>
  given || process.env.COUNCIL_STORE || ".council/ledger.db";

export interface StoreOptions {
  /** Upgrades a ledger of an earlier format. It is the default where a ledger may be created. */
  readonly toWrite?: boolean | undefined;
  /** For a process that has other work to do while a commit is under way. It costs a worker. */
  readonly commitsInBackground?: boolean | undefined;
  /** For a process that keeps the projections up to date itself, so that its writer need not. */
  readonly projectsItself?: boolean | undefined;
}

/** A worker pays for its start from about this much ledger on. Each reads the whole log, so more than four gain little. */
const BYTES_A_SHARE = 64e6;
const MOST_SHARES = 4;

/** The projections and the tree in SQLite files whose names begin with `prefix`, or else in memory. */
function derivedInFiles(prefix: string | undefined): Pick<Storage, "projections" | "hasProjections" | "tree"> {
  const [views, tree] = prefix === undefined ? [IN_MEMORY, IN_MEMORY] : [`${prefix}-views`, `${prefix}-tree`];
  return {
    projections: async () => (await import("./stores/sqlite/projections/projections.js")).openSqliteProjections(views),
    hasProjections: () => prefix === undefined || ["", "-wal", "-shm"].some((end) => existsSync(views + end)),
    tree: async () => (await import("./stores/sqlite/tree.js")).openSqliteTree(tree),
  };
}

/** One folder for the user, wherever a verb is run, so that an erasure finds all of this user's derived files. */
const cachePrefix = (ledgerId: string): string => join(userFolder("cache"), ledgerId);

/** A ledger on a server has no folder of its own, so its key must be named. */
function onServer(ledgerId: string): Pick<Storage, "key" | "guard" | "inMemory"> {
  const keyFile = process.env.COUNCIL_SIGNING_KEY;
  const guard = guardInFile(`${cachePrefix(ledgerId)}-signed`);
  return { key: keyFile ? keyInFile(keyFile) : undefined, guard, inMemory: false };
}

function workersOn(path: string): Workers {
  const bytes = (): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  return {
    usefulShares: () => Math.min(MOST_SHARES, availableParallelism(), 1 + Math.floor(bytes() / BYTES_A_SHARE)),
    async run(module, job, values, stop) {
      const { builtFile, startWorker } = await import("./stores/worker.js");
      stop.throwIfAborted();
      const worker = startWorker<Awaited<ReturnType<typeof openForJobs>>>("open.js", "openForJobs", path);
      stop.addEventListener("abort", worker.terminate);
      return worker.call("run", builtFile(module).href, job, values).finally(worker.close) as never;
    },
  };
}

/** A worker's side of `Workers.run`. */
export async function openForJobs(path: string) {
  const storage = await openStorage(path, "existing");
  const run = async (url: string, job: string, values: readonly unknown[]): Promise<unknown> =>
    (await import(url))[job](storage, ...values);
  return { run, close: storage.close };
}

async function adaptersFor(
  location: string,
  presence: Presence,
  options: StoreOptions,
): Promise<Omit<Storage, "close">> {
  if (/^\s*(esdb|kurrentdb)(\+\w+)?:/i.test(location)) {
    const store = await (await import("./stores/eventstore/store.js")).openEventStoreDb(
      location,
      presence,
      options.toWrite,
    );
    return {
      name: store.name,
      store,
      ...derivedInFiles(cachePrefix(store.id)),
      ...onServer(store.id),
      projectionsPerMachine: true,
      beyondErasure:
        "EventStoreDB's own files, until a scavenge of every node; and other machines' projections, until their next query",
    };
  }
  if (/^\s*postgres(ql)?:/i.test(location)) {
    const { id, ...ledger } = await (await import("./stores/postgres/open.js")).openPostgres(location, presence);
    return {
      ...ledger,
      ...onServer(id),
      hasProjections: () => true,
      projectionsPerMachine: false,
      beyondErasure: "PostgreSQL's dead rows, until a VACUUM FULL; and its write-ahead log, archives and backups",
    };
  }
  // As a path, a mistyped address would become a new ledger in a folder that is named for its password.
  if (location.includes("://"))
    refuse(
      "INVALID_USAGE",
      "A store is a file's path, or an address that starts with postgres://, esdb:// or kurrentdb://.",
      "store",
    );

  const file = openSqliteStore(location, presence, options.toWrite);
  const local = {
    name: location,
    projectionsPerMachine: false,
    beyondErasure: "the disk's freed blocks and snapshots",
  };
  if (location === IN_MEMORY)
    return { ...local, store: file, ...derivedInFiles(undefined), key: keyInMemory(), guard: noGuard, inMemory: true };
  return {
    ...local,
    store: options.commitsInBackground
      ? (await import("./stores/sqlite/background.js")).appendingInBackground(file, file.path)
      : file,
    ...derivedInFiles(file.path),
    key: keyInFile(process.env.COUNCIL_SIGNING_KEY || `${file.path}-key`),
    guard: guardInFile(`${file.path}-signed`),
    inMemory: false,
    workers: workersOn(file.path),
  };
}

/** A ledger for reading. */
export async function openStorage(location: string, presence: Presence, options: StoreOptions = {}): Promise<Storage> {
  const adapters = await adaptersFor(location, presence, options);
  const opened: Promise<{ close(): Promise<void> } | undefined>[] = [];
  function onFirstUse<Adapter extends { close(): Promise<void> }>(
    open: () => Promise<Adapter>,
  ): () => Promise<Adapter> {
    let opening: Promise<Adapter> | undefined;
    return () => {
      if (opening) return opening;
      opening = open();
      opened.push(opening.catch(() => (opening = undefined)));
      return opening;
    };
  }
  return {
    ...adapters,
    projections: onFirstUse(adapters.projections),
    tree: onFirstUse(adapters.tree),
    async close() {
      for (const adapter of opened) await (await adapter)?.close();
      await adapters.store.close();
    },
  };
}

/** The command loop on an open ledger, with the work that follows it: projections, erasures and checkpoints. */
export async function engineOn(storage: Storage, settings: Settings, options?: StoreOptions): Promise<Engine> {
  const [{ commandHandler }, { createWriter }, { createEraser }, { startUpkeep }, { keepingUp }] = await Promise.all([
    import("./handlers/commands/engine.js"),
    import("./handlers/commands/writer.js"),
    import("./audit/erasure/eraser.js"),
    import("./audit/upkeep.js"),
    import("./handlers/projections.js"),
  ]);
  const writer = createWriter(storage, storage.workers && !options?.projectsItself ? keepingUp(storage) : undefined);
  const eraser = createEraser(storage, writer);
  const upkeep = startUpkeep(storage, eraser.finishPending);
  const execute = commandHandler(writer, settings, eraser.follow);
  return {
    ...storage,
    settings,
    upkeep,
    execute,
    send: (command, sender, options) => execute(command, sender, options).then(({ reply }) => reply),
    async close() {
      await writer.idle();
      await eraser.idle();
      await upkeep.end();
      await storage.close();
    },
  };
}

/** A ledger for writing. `config` may hold more than the settings. */
export async function openEngine(
  location: string,
  presence: Presence,
  config: WrittenSettings,
  options?: StoreOptions,
): Promise<Engine> {
  const read = await (await import("./handlers/gate-file.js")).settingsRead(config);
  const settings = (await import("./handlers/commands/engine.js")).settingsIn(read);
  const engine = await engineOn(
    await openStorage(location, presence, { ...options, toWrite: true }),
    settings,
    options,
  );
  await engine.upkeep.resumeErasures();
  return engine;
}
