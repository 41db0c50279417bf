import { join } from "node:path";
import { openSqliteStore } from "../../src/stores/sqlite/store.js";
import { scratch } from "../support/files.js";
import { storeConformance } from "./conformance.js";

storeConformance("SQLite", () => {
  const path = join(scratch(), "ledger.db");
  return () => openSqliteStore(path, "create");
});
