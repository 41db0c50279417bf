import type { Storage } from "../storage.js";
import type { Presence } from "../store.js";
import { parseAddress } from "./address.js";
import { connect } from "./connection.js";
import { logIn } from "./log.js";
import { openLogSchema } from "./log-schema.js";
import { openProjections } from "./projections.js";
import { openTree } from "./tree.js";

interface PostgresLedger extends Pick<Storage, "name" | "store" | "projections" | "tree"> {
  /** Tells this ledger from every other, and is safe in a file name. */
  readonly id: string;
}

/** One database holds one ledger: its log, and all that is derived from it. */
export async function openPostgres(location: string, presence: Presence): Promise<PostgresLedger> {
  const db = connect(parseAddress(location));
  const id = await openLogSchema(db, presence).catch(async (error: unknown) => {
    await db.close();
    throw error;
  });
  return { name: db.name, id, store: logIn(db), projections: () => openProjections(db), tree: () => openTree(db) };
}
