import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, LedgerError, messageOf, refuse } from "../../../domain/errors.js";
import type { Query } from "../../../projections/query.js";
import type { Progress, Projections } from "../../projections.js";
import { type InWorker, startWorker } from "../../worker.js";
import { type Connection, emptyWal, fileId, isForbidden, NO_FILE, storeFault, unlessLocked } from "../connection.js";
import { isDamage, layOut, openFile, replaceFile } from "./file.js";
import { heldIn, listIn, totalsIn } from "./read.js";
import { saveThreads } from "./save.js";
import { mergeIndex } from "./search.js";
import { selfCheck } from "./self-check.js";

const LOCK_WAIT_MS = 300_000;
/** A merge in small parts holds the lock briefly, and reuses the pages that it frees. */
const MERGE_PAGES = 256;
/** Saving this much text repays the start of a worker. */
const CHARACTERS_ALONE = 1_500_000;
/** Projections of this many events can be read from end to end without a stall. */
const EVENTS_ALONE = 50_000;

function progressIn(db: Connection): Progress {
  const { generation, events, position, hash } =
    db.prepare<[], Progress & { position: string | null; hash: string }>("SELECT * FROM progress").get() ??
    refuse("STORE_DAMAGED", "The projections have lost their place in the log. Run council rebuild.");
  return { generation, events, cursor: position === null ? undefined : { position, hash } };
}

function advance(db: Connection, ...[from, to, threads]: Parameters<Projections["advance"]>): boolean {
  const now = progressIn(db);
  if (now.generation !== to.generation || now.events < from || now.events >= to.events) return false;
  db.prepare("UPDATE progress SET events = @events, position = @position, hash = @hash").run({ ...to, ...to.cursor });
  saveThreads(db, threads);
  return true;
}

const unpurgedIn = (db: Connection): { mark: number | null; rewrite: number | null } =>
  db.prepare("SELECT max(mark) AS mark, max(rewrite) AS rewrite FROM unpurged").get() as never;

/** All the work is done on the caller's own thread. */
export function projectionsInFile(path: string): Required<Projections> & { inMemory(): boolean } {
  let opened: { db: Connection; file: number | undefined } | undefined;
  let closed = false;

  function reopen(open: () => Connection): Connection {
    opened?.db.close();
    opened = undefined;
    opened = { db: open(), file: fileId(path) };
    return opened.db;
  }

  function connection(): Connection {
    if (closed) refuse("STORE_UNAVAILABLE", "This ledger was closed. Open it again.");
    // Someone may have deleted or replaced the file since it was opened.
    return opened && (opened.db.memory || opened.file === fileId(path)) ? opened.db : reopen(() => openFile(path));
  }

  /** A file that proves useless is exchanged for an empty one. That is a new generation, so callers start over. */
  function use<Result>(work: (db: Connection) => Result, isLost = isDamage): Result {
    try {
      try {
        return work(connection());
      } catch (error) {
        if (!isLost(error)) throw error;
        return work(reopen(() => replaceFile(path)));
      }
    } catch (error) {
      // Someone who may only read the ledger can still query it.
      if (isForbidden(error)) return work(reopen(() => openFile(NO_FILE)));
      const fault = storeFault(error, path);
      if (fault === error || (fault as LedgerError).code !== "STORE_DAMAGED") throw fault;
      throw new LedgerError("STORE_DAMAGED", `${path} is damaged (${messageOf(error)}). Run council rebuild.`);
    }
  }

  const read = async <Result>(query: (db: Connection) => Result): Promise<Result> =>
    use((db) => db.transaction(query)(db));

  async function write<Result>(work: (db: Connection) => Result, isLost = isDamage): Promise<Result> {
    for (const deadline = Date.now() + LOCK_WAIT_MS; Date.now() < deadline; await sleep(10)) {
      const done = use((db) => unlessLocked(db, () => ({ result: work(db) })), isLost);
      if (done) return done.result;
    }
    return refuse("STORE_UNAVAILABLE", `Cannot use ${path}: another process has kept it locked. Try again.`);
  }

  async function purge(waitMs: number): Promise<boolean> {
    const [{ generation }, { mark, rewrite }] = await read((db) => [progressIn(db), unpurgedIn(db)] as const);
    const settle = (change: string): Promise<unknown> =>
      write((db) =>
        db.prepare(`${change} WHERE mark <= ? AND (SELECT generation FROM progress) = ?`).run(mark, generation),
      );
    if (rewrite) {
      await write((db) => db.exec("VACUUM"));
      await settle("UPDATE unpurged SET rewrite = 0");
    }
    for (const deadline = Date.now() + waitMs; !use(emptyWal); await sleep(10))
      if (Date.now() >= deadline) return false;
    if (path !== NO_FILE && use((db) => db.memory))
      refuse("STORE_UNAVAILABLE", `Cannot erase from ${path}: this user may not write there. Delete that file.`);
    await settle("DELETE FROM unpurged");
    return true;
  }

  return {
    inMemory: () => use((db) => db.memory),
    progress: async () => use(progressIn),
    advance: (...step) => write((db) => db.transaction(advance).immediate(db, ...step)),
    list: (query, window) => read((db) => listIn(db, query, window)),
    totals: (query) => read((db) => totalsIn(db, query)),
    held: (threadIds) => read((db) => heldIn(db, threadIds)),
    selfCheck: () => read(selfCheck),
    async *sql(statement, parameters, timeoutMs) {
      const source = use((db) => (db.memory ? db.serialize() : path));
      yield* (await import("./sql.js")).runSql({ source, statement, parameters }, timeoutMs);
    },
    reset: () => write(layOut, (error) => isDamage(error) || codeOf(error) === "SQLITE_ERROR"),
    async compact() {
      // A negative count begins a merge of everything, and a positive one goes on with it.
      for (let pages = -MERGE_PAGES; await write((db) => mergeIndex(db, pages)); pages = MERGE_PAGES);
    },
    needsPurge: async () => use((db) => unpurgedIn(db).mark !== null),
    purge,
    async close() {
      closed = true;
      opened?.db.close();
    },
  };
}

/** The projections in a SQLite file of their own, so that following the log never holds up its writers. */
export function openSqliteProjections(path: string): Projections {
  const here = projectionsInFile(path);
  const workers: { saving?: InWorker<typeof here>; reading?: InWorker<typeof here> } = {};
  let characters = 0;
  /** Slow work leaves the event loop. Reading has a worker of its own, so that a long count holds up no catch-up. */
  function workerFor(job: keyof typeof workers, isSlow: boolean): InWorker<typeof here> | undefined {
    if (!isSlow || here.inMemory()) return undefined;
    if (workers[job]?.hasEnded() ?? true)
      workers[job] = startWorker("stores/sqlite/projections/projections.js", "projectionsInFile", path);
    return workers[job];
  }
  const saver = (): InWorker<typeof here> | undefined => workerFor("saving", characters > CHARACTERS_ALONE);
  const reader = async ({ threadId }: Query, readsAllThatFit: boolean): Promise<InWorker<typeof here> | undefined> =>
    workerFor("reading", readsAllThatFit && threadId === undefined && (await here.progress()).events > EVENTS_ALONE);

  return {
    ...here,
    advance(from, to, threads) {
      for (const { words } of threads) for (const text of words) characters += text.length;
      return saver()?.call("advance", from, to, threads) ?? here.advance(from, to, threads);
    },
    compact: async () => saver()?.call("compact"),
    async list(query, window) {
      const { sort, offset = 0 } = window;
      const goesFar = sort === "closed" || offset > 1000 || query.words.some((word) => word.endsWith("*"));
      return (await reader(query, goesFar))?.call("list", query, window) ?? here.list(query, window);
    },
    totals: async (query) => (await reader(query, true))?.call("totals", query) ?? here.totals(query),
    async close() {
      await here.close();
      for (const worker of Object.values(workers)) await worker.close();
    },
  };
}
