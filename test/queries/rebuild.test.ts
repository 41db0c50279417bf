import { spawn } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { rebuild } from "../../src/handlers/projections.js";
import { Database } from "../../src/stores/sqlite/connection.js";
import { finished, testCli } from "../support/cli.js";
import { convene } from "../support/commands.js";
import { root, scratch } from "../support/files.js";
import { closedLedger, councils, names, overwrite } from "./closed-ledger.js";
import { alter, checkViews, fileLedger, idsOf, otherReader, sendAll } from "./support.js";

test.each([
  ["deleted", (views) => rmSync(views)],
  ["emptied", (views) => truncateSync(views)],
  ["cut short", (views) => truncateSync(views, 50_000)],
  ["overwritten", (views) => overwrite(views, 0)],
  ["overwritten past their first tables", (views) => overwrite(views, 3 * 4096)],
  ["damaged in the index", (views) => alter(views, "UPDATE search_data SET block = x'ffffffffffffffffff'")],
  ["of another version", (views) => alter(views, "DELETE FROM thread_rows; PRAGMA user_version = 999")],
  ["made from another ledger", async (views) => copyFileSync(`${await closedLedger(names(3, "other"))}-views`, views)],
  ["made from a longer ledger", async (views) => copyFileSync(`${await closedLedger(names(9))}-views`, views)],
])("views that were %s are built again by the next query", async (_, spoil) => {
  const store = await closedLedger(names(3));
  await spoil(`${store}-views`);
  expect(await idsOf(await otherReader(store), { search: "colour" })).toEqual(names(3));
  expect(statSync(`${store}-views`).mode & 0o777).toBe(0o600);
});

test("views from an earlier moment catch up", async () => {
  const store = await closedLedger(["first"]);
  const earlier = readFileSync(`${store}-views`);
  await closedLedger(["second"], store);
  writeFileSync(`${store}-views`, earlier);
  expect(await idsOf(await otherReader(store))).toEqual(["first", "second"]);
});

test.each(["DROP TABLE thread_rows", "DROP TABLE search_config", "DROP TABLE progress"])(
  "after %s a query says to rebuild, and that mends it",
  async (sql) => {
    const store = await closedLedger(names(3));
    alter(`${store}-views`, sql);
    const storage = await otherReader(store);
    await expect(idsOf(storage, { search: "colour" })).rejects.toThrow("Run council rebuild.");
    expect(await rebuild(storage)).toEqual({ ok: true, threads: 3, events: 24 });
    expect(await idsOf(storage, { search: "colour" })).toEqual(names(3));
  },
);

test("another database in the views' place is left alone", async () => {
  const store = await closedLedger(["t"]);
  rmSync(`${store}-views`);
  alter(`${store}-views`, "CREATE TABLE precious (x); INSERT INTO precious VALUES (1)");
  const bytes = readFileSync(`${store}-views`);
  await expect(rebuild(await otherReader(store))).rejects.toThrow("that is another database");
  expect(readFileSync(`${store}-views`).equals(bytes)).toBe(true);
});

test("views can be deleted under a process that has them open", async () => {
  const cli = testCli();
  const ledger = await fileLedger(cli.store);
  await sendAll(ledger, councils(["a"]));
  await idsOf(ledger.engine);
  rmSync(ledger.views);
  await sendAll(ledger, councils(["b"]));
  expect(await cli.lines("list")).toHaveLength(2);
  await sendAll(ledger, councils(["c"]));
  expect(await idsOf(ledger.engine)).toEqual(["a", "b", "c"]);
  expect(await checkViews(ledger.engine)).toEqual([]);
});

test("waiting for another process's lock does not stop the event loop", async () => {
  const ledger = await fileLedger();
  await idsOf(ledger.engine);
  await ledger.play(convene());
  const other = new Database(ledger.views).exec("BEGIN IMMEDIATE");
  setTimeout(() => other.close(), 100);
  expect(await idsOf(ledger.engine)).toEqual(["t"]);
});

test.each([
  ["no views", (views) => rmSync(views)],
  ["views that lag", () => {}],
])("someone who may only read a folder with %s can still list and query", async (_, prepare) => {
  const folder = scratch();
  const store = await closedLedger(["a"], join(folder, "ledger.db"));
  prepare(`${store}-views`);
  const writer = await fileLedger(store);
  await sendAll(writer, councils(["b"]));
  const hadViews = existsSync(writer.views);
  for (const suffix of ["", "-wal", "-shm", "-views"]) if (existsSync(store + suffix)) chmodSync(store + suffix, 0o444);
  chmodSync(folder, 0o555);
  onTestFinished(() => chmodSync(folder, 0o700));
  // Permissions do not bind root, so once it has loaded its code the reader becomes nobody.
  const script = `
    const load = (name) => import(${JSON.stringify(join(root, "dist/"))} + name + ".js");
    const [{ openStorage }, { readPage }, { queryMethods }] = await Promise.all(["open", "handlers/queries/list", "handlers/queries/library"].map(load));
    await queryMethods(await openStorage(":memory:", "create")).sql("SELECT 1");
    await (await load("audit/verify/verify")).verify(await openStorage(":memory:", "create"));
    if (process.getuid() === 0) process.setuid(65534);
    const storage = await openStorage(process.argv[1], "existing");
    const { threads } = await readPage(storage, { search: "colour" }, { limit: 9 });
    const { problems } = await (await load("audit/verify/verify")).verify(storage);
    console.log(problems.length, threads.length, (await queryMethods(storage).sql("SELECT count(*) AS n FROM turns"))[0].n);`;
  const reader = await finished(spawn(process.execPath, ["--input-type=module", "-e", script, store]));
  expect(reader).toMatchObject({ stderr: "", stdout: "0 2 14\n" });
  expect(existsSync(writer.views)).toBe(hadViews);
});
