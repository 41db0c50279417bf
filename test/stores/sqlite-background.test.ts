import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { openStorage } from "../../src/open.js";
import { appendingInBackground } from "../../src/stores/sqlite/background.js";
import { Database } from "../../src/stores/sqlite/connection.js";
import { openSqliteStore } from "../../src/stores/sqlite/store.js";
import { scratch } from "../support/files.js";
import { batch, scan, sealedEvent } from "./conformance.js";

async function fresh() {
  const path = join(scratch(), "ledger.db");
  const { store } = await openStorage(path, "create", { commitsInBackground: true });
  onTestFinished(() => store.close());
  return { path, store };
}

test("while a commit waits for another process's lock, reads and timers go on", async () => {
  const { path, store } = await fresh();
  await store.append(batch(sealedEvent("t", 0)));
  const rival = new Database(path);
  rival.exec("BEGIN IMMEDIATE");
  const appending = Promise.all([store.append(batch(sealedEvent("t", 1))), store.writeRegister("lease", "mine", 0)]);
  await sleep(100);
  expect(await store.readThread("t")).toHaveLength(1);
  rival.close();
  expect(await appending).toEqual([new Set(), true]);
  expect(await store.readThread("t")).toHaveLength(2);
});

test("closing waits for the commits under way, and leaves one file", async () => {
  const { path, store } = await fresh();
  const appends = [0, 1, 1].map((seq, n) => store.append(batch(sealedEvent("t", seq, String(n)))));
  await store.close();
  expect(await Promise.all(appends)).toEqual([new Set(), new Set(), new Set(["t"])]);
  expect(existsSync(`${path}-wal`)).toBe(false);
});

test("a commit that fails keeps its error, and stores nothing", async () => {
  const { store } = await fresh();
  const twice = batch(sealedEvent("t", 0), sealedEvent("t", 0));
  await expect(store.append(twice)).rejects.toMatchObject({ name: "LedgerError", code: "STORE_DAMAGED" });
  expect(await scan(store)).toEqual([]);
});

test("if the thread dies, its commit is reported as unknown and the next are made without it", async () => {
  const dir = scratch();
  const store = appendingInBackground(openSqliteStore(join(dir, "ledger.db"), "create"), join(dir, "gone.db"));
  const append = () => store.append(batch(sealedEvent("t", 0)));
  await expect(append()).rejects.toMatchObject({
    code: "STORE_UNAVAILABLE",
    message: expect.stringContaining("gone.db"),
  });
  expect(await append()).toEqual(new Set());
  await store.close();
});
