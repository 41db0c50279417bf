import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import type { LedgerEvent } from "../../domain/facts.js";
import { type Connection, codeOf, connect, createPrivately, guarded, useWal } from "../sqlite/connection.js";
import { rowWriter } from "./rows.js";
import { VIEW_TABLES, VIEWS_VERSION } from "./tables.js";

/** How far the views have followed the log. Every reset starts a new generation. */
export interface Progress {
  readonly generation: string;
  readonly position: string | null;
  readonly hash: string | null;
}

/** The read models: a SQLite file of their own, so that following the log never holds up its writers. */
export interface Views {
  progress(): Progress;
  /** Saves threads and moves on to `to`, unless another process has moved the views since `from`. */
  advance(from: Progress, to: Omit<Progress, "generation">, threads: readonly (readonly LedgerEvent[])[]): boolean;
  /** Runs a query on one snapshot, unless the views were reset since `generation`. */
  read<Result>(generation: string, query: (db: Connection) => Result): { result: Result } | undefined;
  reset(): void;
  close(): void;
}

function layOut(db: Connection): void {
  // Virtual tables go first, since they take their own shadow tables with them.
  const objects = db
    .prepare<[], { type: string; name: string }>(
      "SELECT type, name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' ORDER BY rootpage",
    )
    .all();
  for (const { type, name } of objects) db.exec(`DROP ${type} IF EXISTS "${name.replaceAll('"', '""')}"`);
  db.exec(`${VIEW_TABLES} PRAGMA user_version = ${VIEWS_VERSION};`);
  db.prepare("INSERT INTO progress (generation) VALUES (?)").run(randomUUID());
}

function openFile(path: string): Connection {
  if (path !== ":memory:") createPrivately(path);
  const db = connect(path);
  try {
    useWal(db);
    // What a power cut loses here is read from the log again.
    db.pragma("synchronous = NORMAL");
    const outdated = (): boolean => db.pragma("user_version", { simple: true }) !== VIEWS_VERSION;
    if (outdated()) db.transaction(() => outdated() && layOut(db)).immediate();
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

const isDamage = (error: unknown): boolean => /NOTADB|CORRUPT/.test(codeOf(error));

function replaceFile(path: string): Connection {
  for (const suffix of ["", "-wal", "-shm"]) rmSync(path + suffix, { force: true });
  return openFile(path);
}

function openOrReplace(path: string): Connection {
  try {
    return openFile(path);
  } catch (error) {
    if (isDamage(error)) return replaceFile(path);
    // Someone who may only read the ledger can still query it.
    if (/READONLY|CANTOPEN|EACCES|EPERM|EROFS/.test(codeOf(error))) return openFile(":memory:");
    throw error;
  }
}

export function openViews(filePrefix: string | undefined): Views {
  const path = filePrefix === undefined ? ":memory:" : `${filePrefix}-views`;
  let db = guarded(path, () => openOrReplace(path));
  const progress = (): Progress =>
    db.prepare<[], Progress>("SELECT generation, position, hash FROM progress").get() as Progress;

  const advance: Views["advance"] = (from, to, threads) => {
    const now = progress();
    if (now.generation !== from.generation || now.position !== from.position) return false;
    const write = rowWriter(db);
    for (const events of threads) write(events);
    db.prepare("UPDATE progress SET position = ?, hash = ?").run(to.position, to.hash);
    return true;
  };

  function reset(): void {
    try {
      db.transaction(layOut).immediate(db);
    } catch (error) {
      if (!isDamage(error)) throw error;
      db.close();
      db = replaceFile(path);
    }
  }

  return {
    progress: () => guarded(path, progress),
    advance: (from, to, threads) => guarded(path, () => db.transaction(advance).immediate(from, to, threads)),
    read: (generation, query) =>
      guarded(
        path,
        db.transaction(() => (progress().generation === generation ? { result: query(db) } : undefined)),
      ),
    reset: () => guarded(path, reset),
    close: () => void guarded(path, () => db.close()),
  };
}
