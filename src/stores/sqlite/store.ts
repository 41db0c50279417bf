import { realpathSync } from "node:fs";
import { codeOf, refuse } from "../../domain/errors.js";
import { type Append, type EventStore, FORMAT, type Presence, type Register } from "../store.js";
import { appender } from "./append.js";
import { type Connection, guarded } from "./connection.js";
import { childrenOf, completeErasures, destroyText, pendingErasures } from "./erasure.js";
import { watchFiles } from "./file-watch.js";
import { formatOf, openLedgerFile } from "./format.js";
import { scanner } from "./scan.js";

type ThreadRow = [seq: number, hash: string, record: string, salt: string | null, text: Buffer | null];

/** Whether the indexes that threads are read through agree with the tables that scans read. Texts have no index. */
function indexesHold(db: Connection): boolean {
  try {
    return ["threads", "events"].every((table) => db.pragma(`integrity_check(${table})`, { simple: true }) === "ok");
  } catch (error) {
    if (codeOf(error).startsWith("SQLITE_CORRUPT")) return false;
    throw error;
  }
}

/** `toWrite` upgrades a ledger of an earlier format. */
function open(
  location: string,
  presence: Presence,
  toWrite = presence === "create",
): EventStore & { readonly path: string } {
  const db = openLedgerFile(location, presence, toWrite);
  const isCurrent = formatOf(db, location) === FORMAT;
  // The real path, so that every name for one ledger finds the same derived files.
  const path = db.memory ? location : realpathSync(location);
  const files = watchFiles(db, path);
  const use = async <Result>(work: () => Result): Promise<Result> =>
    db.open ? guarded(location, work) : refuse("STORE_UNAVAILABLE", "This ledger was closed. Open it again.");

  const change = <Result>(work: () => Result): Promise<Result> => use(() => files.writing(work));

  const write = appender(db);
  const append = (batch: Append): Promise<Set<string>> =>
    change(() => (isCurrent ? write(batch) : refuse("INTERNAL", `${location} was opened for reading.`)));
  // As bytes, since Node decodes text beyond ASCII several times faster than the driver does.
  const threadRows = db
    .prepare<[string], ThreadRow>(
      `SELECT e.seq, e.hash, e.record, x.salt, CAST(x.data AS BLOB) FROM threads t JOIN events e ON e.thread = t.key
       LEFT JOIN texts x USING (position) WHERE t.id = ? ORDER BY e.seq`,
    )
    .raw();
  const bounds = db
    .prepare<[], [first: number | null, last: number | null]>(
      "SELECT (SELECT min(position) FROM events), (SELECT max(position) FROM events)",
    )
    .raw();
  /** An event placed where no scan reaches would be shown with its thread and never verified. */
  function lastPosition(): number | null {
    const [first, last] = bounds.get() as [number | null, number | null];
    if ((first ?? 1) >= 1 && Number.isSafeInteger(last ?? 1)) return last;
    return refuse(
      "STORE_DAMAGED",
      `${location} holds an event outside the log's order, so it was tampered with. Restore it from a backup.`,
    );
  }
  const hashAt = db.prepare<[string], string>("SELECT hash FROM events WHERE position = ?").pluck();

  return {
    path,
    append,
    appendInOrder: append,
    readThread: (threadId) =>
      use(() =>
        threadRows.all(threadId).map(([seq, hash, record, salt, text]) => ({
          threadId,
          seq,
          hash,
          record,
          salt: salt || undefined,
          text: text?.toString() || undefined,
        })),
      ),
    async *readAll(scan) {
      const last = (await use(lastPosition)) ?? 0;
      let after = Number(scan.after ?? 0);
      if (after >= last) return;
      const nextBatch = await use(() => scanner(db, scan));
      while (after < last) {
        const batch = await use(() => nextBatch(after, last));
        if (batch.length === 0) return;
        after = Number(batch.at(-1)?.position);
        yield batch;
      }
    },
    head: () =>
      use(() => {
        files.check();
        return lastPosition()?.toString();
      }),
    hashAt: (position) => use(() => hashAt.get(position)),
    indexesHold: () => use(() => indexesHold(db)),
    childrenOf: (threadIds) => use(() => childrenOf(db, threadIds)),
    pendingErasures: () => use(() => pendingErasures(db)),
    destroyText: (threadIds) => change(() => destroyText(db, threadIds)),
    completeErasures: (threadIds) => change(() => completeErasures(db, threadIds)),
    readRegister: (name) =>
      use(() => db.prepare<[string], Register>("SELECT value, revision FROM registers WHERE name = ?").get(name)),
    writeRegister: (name, value, revision) =>
      change(() => {
        const sql =
          revision === 0
            ? "INSERT OR IGNORE INTO registers (name, value, revision) VALUES (@name, @value, @revision + 1)"
            : "UPDATE registers SET value = @value, revision = @revision + 1 WHERE name = @name AND revision = @revision";
        return db.prepare(sql).run({ name, value, revision }).changes === 1;
      }),
    async close() {
      files.stop();
      guarded(location, () => db.close());
    },
  };
}

export const openSqliteStore: typeof open = (location, ...how) => guarded(location, () => open(location, ...how));
