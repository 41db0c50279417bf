import { join } from "node:path";
import { expect, test } from "vitest";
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

test("large projections are saved and counted in workers, with the same results", async () => {
  const projections = openSqliteProjections(join(scratch(), "views"));
  const { generation } = await projections.progress();
  const [cells, words] = [
    { convenedAt: "2027", closedAt: "2027", ruleBy: null, usd: 2, runId: null, parent: null },
    ["long ".repeat(400_000)],
  ];
  const thread = { ...cells, threadId: "t", events: 1, summary: "{}", details: "{}", turns: [], labels: [], words };
  const to = { generation, events: 60_000, cursor: { position: "1", hash: "h" } };
  expect(await projections.advance(0, to, [thread])).toBe(true);
  const query = { labels: [], words: ["lon*"] };
  expect(await projections.totals(query)).toEqual({ threads: 1, usd: 2 });
  expect(await projections.list(query, { limit: 1 })).toEqual([{ ordinal: 1, summary: "{}" }]);
  await projections.close();
});
