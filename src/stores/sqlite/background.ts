import type { EventStore } from "../store.js";
import { callsTo } from "../thread-calls.js";

/** The same ledger, with its commits made on a second thread. This one goes on while they wait for the disk or a lock. */
export function appendingInBackground(store: EventStore, path: string): EventStore {
  const thread = callsTo<"append" | "writeRegister">("stores/sqlite/background-thread.js", path);
  return {
    ...store,
    append: (batch) => (thread.hasEnded() ? store.append(batch) : thread.call("append", batch)),
    writeRegister: (...register) =>
      thread.hasEnded() ? store.writeRegister(...register) : thread.call("writeRegister", ...register),
    async close() {
      await thread.close();
      await store.close();
    },
  };
}
