import type { EventStore, Presence } from "../store.js";
import { parseAddress } from "./address.js";
import { appender } from "./append.js";
import { connect } from "./connection.js";
import { bodyOf, newEntry } from "./entries.js";
import { trackErasures } from "./erasures.js";
import { openLayout } from "./layout.js";
import { scanner } from "./scan.js";
import { readThread } from "./threads.js";

export interface ServerStore extends EventStore {
  /** Its address, with no password. */
  readonly name: string;
  /** Tells this ledger from every other, and is safe in a file name. */
  readonly id: string;
}

export async function openEventStoreDb(
  location: string,
  presence: Presence,
  toWrite = presence === "create",
): Promise<ServerStore> {
  const address = parseAddress(location);
  const connection = connect(address);
  const layout = await openLayout(connection, address, presence, toWrite).catch(async (error: unknown) => {
    await connection.close();
    throw error;
  });
  const erasures = trackErasures(connection, layout);
  return {
    name: address.name,
    id: layout.id,
    ...appender(connection, layout, erasures),
    ...scanner(connection, layout, erasures),
    readThread: (threadId) => readThread(connection, layout, threadId),
    pendingErasures: erasures.pending,
    destroyText: (threadIds) => erasures.destroy(threadIds).then(() => true),
    completeErasures: erasures.complete,
    async readRegister(name) {
      const entry = await connection.readLast(layout.registers + name);
      return entry && { value: bodyOf(entry), revision: Number(entry.revision) + 1 };
    },
    writeRegister: async (name, value, revision) =>
      (await connection.append(layout.registers + name, [newEntry("value", value)], revision)) === undefined,
    close: connection.close,
  };
}
