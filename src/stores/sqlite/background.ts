import type { EventStore } from "../store.js";
import { startWorker } from "../worker.js";

/** The same ledger, with its commits made in a worker. This thread goes on while they wait for the disk or a lock. */
export function appendingInBackground(store: EventStore, path: string): EventStore {
  const worker = startWorker<EventStore>("stores/sqlite/store.js", "openSqliteStore", path, "existing");
  return {
    ...store,
    append: (batch) => (worker.hasEnded() ? store.append(batch) : worker.call("append", batch)),
    writeRegister: (...register) =>
      worker.hasEnded() ? store.writeRegister(...register) : worker.call("writeRegister", ...register),
    async close() {
      await worker.close();
      await store.close();
    },
  };
}
