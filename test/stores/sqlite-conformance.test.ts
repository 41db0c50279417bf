import { join } from "node:path";
import { openStore } from "../../src/stores/open.js";
import { openSqliteStore } from "../../src/stores/sqlite/store.js";
import { scratch } from "../support/files.js";
import { storeConformance } from "./conformance.js";

storeConformance("SQLite", () => {
  const path = join(scratch(), "ledger.db");
  return () => openSqliteStore(path, "create");
});

storeConformance("SQLite, committing in the background", () => {
  const path = join(scratch(), "ledger.db");
  return async () => (await openStore(path, "create", { commitsInBackground: true })).store;
});
