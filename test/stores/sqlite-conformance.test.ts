import { join } from "node:path";
import { openStorage } from "../../src/open.js";
import { guardInFile } from "../../src/stores/local/rollback-guard.js";
import { keyInFile, keyInMemory } from "../../src/stores/local/signing-key.js";
import { openSqliteProjections } from "../../src/stores/sqlite/projections/projections.js";
import { openSqliteStore } from "../../src/stores/sqlite/store.js";
import { openSqliteTree } from "../../src/stores/sqlite/tree.js";
import { scratch } from "../support/files.js";
import { storeConformance } from "./conformance.js";
import {
  projectionsConformance,
  rollbackGuardConformance,
  signingKeyConformance,
  treeConformance,
} from "./derived-conformance.js";

storeConformance("SQLite", () => {
  const path = join(scratch(), "ledger.db");
  return () => openSqliteStore(path, "create");
});

storeConformance("SQLite, committing in the background", () => {
  const path = join(scratch(), "ledger.db");
  return async () => (await openStorage(path, "create", { commitsInBackground: true })).store;
});

const inFile = (open) => () => {
  const path = join(scratch(), "folder", "file");
  return () => open(path);
};

projectionsConformance("SQLite", inFile(openSqliteProjections));
treeConformance("SQLite", inFile(openSqliteTree));
rollbackGuardConformance("a guard's file", inFile(guardInFile));
signingKeyConformance("a key's file", inFile(keyInFile));
signingKeyConformance("memory", () => {
  const key = keyInMemory();
  return () => key;
});
