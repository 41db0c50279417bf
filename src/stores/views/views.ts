import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { LedgerError, messageOf, refuse } from "../../domain/errors.js";
import { type Connection, codeOf, Database, storeFault } from "../sqlite/connection.js";
import { isBusy, isDamage, isForbidden, layOut, NO_FILE, openFile, replaceFile, viewsPath } from "./file.js";
import { mergeIndex, type SavedThread, saveThreads } from "./save.js";

/** How far the views have followed the log. Every reset starts a new generation. */
export interface Progress {
  readonly generation: string;
  /** How many events they have taken in. Unlike positions, counts can be compared. */
  readonly events: number;
  readonly position: string | null;
  readonly hash: string | null;
}

/** The read models: a SQLite file of their own, so that following the log never holds up its writers. */
export interface Views {
  progress(): Progress;
  /**
   * Saves the threads that the events after the first `from` touched, as they stood at `to`. Views that are there
   * already stay as they are, so a slow follower cannot bring back text whose erasure they have taken in.
   */
  advance(from: number, to: Progress, threads: readonly SavedThread[]): Promise<void>;
  /** Runs a query on one snapshot, unless the views were reset since `generation`. */
  read<Result>(generation: string, query: (db: Connection) => Result): { result: Result } | undefined;
  /** A read-only connection of the caller's own, held at one snapshot, on the same condition. */
  snapshot(generation: string): Connection | undefined;
  /** Whether they are this process's alone, because the ledger has no file or its folder is read-only. */
  inMemory(): boolean;
  reset(): Promise<void>;
  /** Merges the index into one segment, since every term of a query is looked up in each. */
  compact(): Promise<void>;
  /** Whether words of an erased thread may still lie in the files. */
  needsScrub(): boolean;
  /** Leaves nothing that was deleted in any of the files. False if a reader prevented it for `wait` milliseconds. */
  scrub(wait: number): Promise<boolean>;
  close(): void;
}

const LOCK_WAIT_MS = 300_000;
/** A merge in small parts holds the lock briefly, and reuses the pages that it frees. */
const MERGE_PAGES = 64;

const progressIn = (db: Connection): Progress =>
  db.prepare<[], Progress>("SELECT generation, events, position, hash FROM progress").get() ??
  refuse("STORE_DAMAGED", "The projections have lost their place in the log. Run council rebuild.");

const lastErasure = (db: Connection): number | null =>
  db.prepare<[], number | null>("SELECT max(erasure) FROM unscrubbed").pluck().get() ?? null;

/** Does the work at once or not at all, since SQLite's own way of waiting would stop the event loop. */
function unlessLocked(db: Connection, work: () => unknown): boolean {
  const patience = db.pragma("busy_timeout", { simple: true });
  db.pragma("busy_timeout = 0");
  try {
    return work() !== false;
  } catch (error) {
    if (isBusy(error)) return false;
    throw error;
  } finally {
    db.pragma(`busy_timeout = ${patience}`);
  }
}

export function openViews(filePrefix: string | undefined): Views {
  const path = viewsPath(filePrefix);
  const fileId = (): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;
  let opened: { db: Connection; id: number | undefined } | undefined;
  let closed = false;

  function reopen(open: () => Connection): Connection {
    opened?.db.close();
    opened = undefined;
    const db = open();
    opened = { db, id: db.memory ? undefined : fileId() };
    return db;
  }

  function connection(): Connection {
    if (closed) refuse("STORE_UNAVAILABLE", "This ledger was closed. Open it again.");
    // Someone may have deleted or replaced the file since it was opened.
    return opened && (opened.db.memory || opened.id === fileId()) ? opened.db : reopen(() => openFile(path));
  }

  /** Views that prove useless are exchanged for empty ones. Those are a new generation, so callers start over. */
  function use<Result>(work: (db: Connection) => Result, isLost = isDamage): Result {
    const mended = (): Result => {
      try {
        return work(connection());
      } catch (error) {
        if (!isLost(error)) throw error;
        return work(reopen(() => replaceFile(path)));
      }
    };
    try {
      return mended();
    } catch (error) {
      // Someone who may only read the ledger can still query it.
      if (isForbidden(error)) return work(reopen(() => openFile(NO_FILE)));
      const fault = storeFault(error, path);
      if (fault === error || (fault as LedgerError).code !== "STORE_DAMAGED") throw fault;
      throw new LedgerError("STORE_DAMAGED", `${path} is damaged (${messageOf(error)}). Run council rebuild.`);
    }
  }

  async function within(wait: number, work: (db: Connection) => unknown, isLost = isDamage): Promise<boolean> {
    const deadline = Date.now() + wait;
    while (!use((db) => unlessLocked(db, () => work(db)), isLost)) {
      if (Date.now() > deadline) return false;
      await sleep(10);
    }
    return true;
  }

  async function write(work: (db: Connection) => void, isLost = isDamage): Promise<void> {
    if (!(await within(LOCK_WAIT_MS, work, isLost)))
      refuse("STORE_UNAVAILABLE", `Cannot use ${path}: another process has kept it locked. Try again.`);
  }

  const emptyJournal = (wait: number): Promise<boolean> =>
    within(wait, (db) => db.pragma("wal_checkpoint(TRUNCATE)", { simple: true }) === 0);

  return {
    progress: () => use(progressIn),
    advance: (from, to, threads) =>
      write((db) =>
        db
          .transaction(() => {
            const now = progressIn(db);
            if (now.generation !== to.generation || now.events < from || now.events >= to.events) return;
            db.prepare("UPDATE progress SET events = ?, position = ?, hash = ?").run(to.events, to.position, to.hash);
            saveThreads(db, threads);
          })
          .immediate(),
      ),
    read: (generation, query) =>
      use((db) =>
        db.transaction(() => (progressIn(db).generation === generation ? { result: query(db) } : undefined))(),
      ),
    snapshot: (generation) =>
      use((db) => {
        const own = new Database(db.memory ? db.serialize() : path, { readonly: true }).exec("BEGIN");
        if (progressIn(own).generation === generation) return own;
        own.close();
        return undefined;
      }),
    inMemory: () => use((db) => db.memory),
    reset: () =>
      write(
        (db) => db.transaction(layOut).immediate(db),
        (error) => isDamage(error) || codeOf(error) === "SQLITE_ERROR",
      ),
    async compact() {
      // A negative count begins a merge of everything, and a positive one goes on with it.
      for (let pages = -MERGE_PAGES, more = true; more; pages = MERGE_PAGES) {
        await write((db) => {
          more = mergeIndex(db, pages);
        });
      }
    },
    needsScrub: () => use((db) => lastErasure(db) !== null),
    async scrub(wait) {
      const [generation, erasure] = use((db) => [progressIn(db).generation, lastErasure(db)]);
      // First, since with a reader in the way each try would only add a copy of the whole file to the journal.
      if (!(await emptyJournal(wait))) return false;
      // Deleted words stay in the index until it is merged, and in moved cells and free pages until the file is rewritten.
      await write((db) => void db.exec("INSERT INTO search (search) VALUES ('optimize'); VACUUM"));
      if (!(await emptyJournal(wait))) return false;
      if (path !== NO_FILE && use((db) => db.memory))
        refuse("STORE_UNAVAILABLE", `Cannot erase from ${path}: this user may not write there. Delete that file.`);
      const done = "DELETE FROM unscrubbed WHERE erasure <= ? AND (SELECT generation FROM progress) = ?";
      await write((db) => void db.prepare(done).run(erasure, generation));
      return true;
    },
    close() {
      closed = true;
      opened?.db.close();
    },
  };
}
