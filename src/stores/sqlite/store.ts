import { realpathSync } from "node:fs";
import { refuse } from "../../domain/errors.js";
import type { Append, EventStore, Presence, Register } from "../store.js";
import { appender } from "./append.js";
import { type Connection, codeOf, guarded } from "./connection.js";
import { completeErasures, destroyText, pendingErasures } from "./erasure.js";
import { openLedgerFile } from "./format.js";
import { scanner } from "./scan.js";

type ThreadRow = [seq: number, hash: string, record: string, salt: string | null, text: string | null];

/** Whether the indexes that threads are read through agree with the tables that scans read. Texts have no index. */
function indexesHold(db: Connection): boolean {
  try {
    return ["threads", "events"].every((table) => db.pragma(`integrity_check(${table})`, { simple: true }) === "ok");
  } catch (error) {
    if (codeOf(error).startsWith("SQLITE_CORRUPT")) return false;
    throw error;
  }
}

function open(location: string, presence: Presence): EventStore & { readonly path: string } {
  const db = openLedgerFile(location, presence);
  const use = async <Result>(work: () => Result): Promise<Result> =>
    db.open ? guarded(location, work) : refuse("STORE_UNAVAILABLE", "This ledger was closed. Open it again.");

  const write = appender(db);
  const append = (batch: Append): Promise<Set<string>> => use(() => write(batch));
  const threadRows = db
    .prepare<[string], ThreadRow>(
      `SELECT e.seq, e.hash, e.record, x.salt, x.data FROM threads t JOIN events e ON e.thread = t.key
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
    // The real path, so that every name for one ledger finds the same derived files.
    path: db.memory ? location : realpathSync(location),
    append,
    appendInOrder: append,
    readThread: (threadId) =>
      use(() =>
        threadRows.all(threadId).map(([seq, hash, record, salt, text]) => ({
          threadId,
          seq,
          hash,
          record,
          salt: salt ?? undefined,
          text: text ?? undefined,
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
    head: () => use(() => lastPosition()?.toString()),
    hashAt: (position) => use(() => hashAt.get(position)),
    indexesHold: () => use(() => indexesHold(db)),
    pendingErasures: () => use(() => pendingErasures(db)),
    destroyText: (threadIds) => use(() => destroyText(db, threadIds)),
    completeErasures: (threadIds) => use(() => completeErasures(db, threadIds)),
    readRegister: (name) =>
      use(() => db.prepare<[string], Register>("SELECT value, revision FROM registers WHERE name = ?").get(name)),
    writeRegister: (name, value, revision) =>
      use(() => {
        const sql =
          revision === 0
            ? "INSERT OR IGNORE INTO registers (name, value, revision) VALUES (@name, @value, @revision + 1)"
            : "UPDATE registers SET value = @value, revision = @revision + 1 WHERE name = @name AND revision = @revision";
        return db.prepare(sql).run({ name, value, revision }).changes === 1;
      }),
    close: async () => void guarded(location, () => db.close()),
  };
}

export const openSqliteStore: typeof open = (location, presence) => guarded(location, () => open(location, presence));
