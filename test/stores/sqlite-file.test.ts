import { execFileSync, spawn } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { openLedgerFile } from "../../src/stores/sqlite/format.js";
import { openSqliteStore } from "../../src/stores/sqlite/store.js";
import { bin, finished, quickCli } from "../support/cli.js";
import { convene, inThread, wholeCouncil } from "../support/commands.js";
import { parseLines, root, scratch, toLines } from "../support/files.js";
import { openTestLedger, principal } from "../support/ledger.js";
import { batch, scan, sealedEvent } from "./conformance.js";

test("the ledger is in WAL mode, fully synchronous, and of format 2", () => {
  const db = openLedgerFile(join(scratch(), "ledger.db"), "create");
  expect(
    ["journal_mode", "synchronous", "fullfsync", "user_version"].map((name) => db.pragma(name, { simple: true })),
  ).toEqual(["wal", 2, 1, 2]);
  db.close();
});

test.skipIf(process.platform === "win32")("its files are private", async () => {
  const cli = quickCli();
  await cli.send(convene());
  await cli.run(["list"]);
  expect(new Set(readdirSync(cli.dir).map((name) => statSync(join(cli.dir, name)).mode & 0o777))).toEqual(
    new Set([0o600]),
  );
});

test.each([
  ["text", (path) => writeFileSync(path, "My notes.\n".repeat(50)), /not a ledger/],
  ["one byte", (path) => writeFileSync(path, "x"), /not a ledger/],
  [
    "another program's database",
    (path) => new Database(path).exec("CREATE TABLE notes (text)").close(),
    /not a ledger/,
  ],
  [
    "a newer format",
    (path) => openLedgerFile(path, "create").exec("PRAGMA user_version = 3").close(),
    /format 3.*Upgrade/,
  ],
])("a file of %s is refused and left as it was", async (_, make, message) => {
  const cli = quickCli();
  make(cli.store);
  const before = readFileSync(cli.store);
  for (const answer of [(await cli.send(convene()))[0], await cli.json("list")]) {
    expect(answer).toEqual({
      ok: false,
      error: { code: "STORE_UNAVAILABLE", message: expect.stringMatching(message) },
    });
  }
  expect([readFileSync(cli.store).equals(before), readdirSync(cli.dir)]).toEqual([true, ["ledger.db"]]);
});

test.skipIf(process.platform === "win32")(
  "on a full disk send stops, keeps what it acknowledged, and can be sent again",
  async () => {
    const cli = quickCli();
    const commands = Array.from({ length: 70 }, (_, n) =>
      inThread(`t${n}`, wholeCouncil(undefined, { context: "x".repeat(20_000) })),
    ).flatMap((council) => council.map((command, n) => ({ ...command, id: `c${n}` })));
    writeFileSync(join(cli.dir, "in.jsonl"), toLines(commands));
    // A limit on the size of files stands in for the disk.
    const limited = spawn(
      "sh",
      ["-c", 'ulimit -f 3000; exec "$@"', "sh", process.execPath, bin, "send", "in.jsonl", "--json"],
      { cwd: cli.dir, env: cli.env },
    );
    const { stdout, stderr, status } = await finished(limited);
    const replies = parseLines(stdout);
    expect([status, replies.at(-1).error.code, replies.slice(0, -1).every(({ ok }) => ok), replies.length > 1]).toEqual(
      [1, "STORE_UNAVAILABLE", true, true],
    );
    expect(replies.at(-1).error.message).toMatch(/space/);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(await cli.log()).toHaveLength(replies.length - 1);

    expect((await cli.run(["send", "in.jsonl"])).status).toBe(0);
    expect(await cli.json("verify")).toMatchObject({ ok: true, events: commands.length });
  },
);

test("a reader leaves format 1 as it is, and a writer upgrades it once no other process has it open", async () => {
  const path = join(scratch(), "ledger.db");
  copyFileSync(join(root, "test/format-1/ledger.db"), path);
  const reader = openSqliteStore(path, "existing");
  const before = await scan(reader);
  await expect(reader.append(batch(sealedEvent("new", 0)))).rejects.toThrow("opened for reading");
  vi.spyOn(Date, "now").mockReturnValueOnce(0);
  expect(() => openSqliteStore(path, "existing", true)).toThrow("another process has it open");
  await reader.close();
  expect(readFileSync(path).equals(readFileSync(join(root, "test/format-1/ledger.db")))).toBe(true);

  const writer = openSqliteStore(path, "existing", true);
  expect(await scan(writer)).toEqual(before);
  await writer.close();
  // The earlier version refuses any number above 1.
  expect(readFileSync(path).readInt32BE(60)).toBe(2);
});

test("a copy of the one file has every command, soon after the last", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const path = join(scratch(), "ledger.db");
  const store = openSqliteStore(path, "create");
  await store.append(batch(sealedEvent("t", 0)));
  vi.advanceTimersByTime(1000);
  execFileSync("cp", [path, `${path}.copy`]);
  const copy = openSqliteStore(`${path}.copy`, "existing");
  expect(await copy.readThread("t")).toHaveLength(1);
  await Promise.all([store.close(), copy.close()]);
});

test.each(["", "-wal", "-shm"])("once ledger.db%s is deleted, nothing more is acknowledged", async (end) => {
  const path = join(scratch(), "ledger.db");
  const store = openSqliteStore(path, "create");
  await store.append(batch(sealedEvent("t", 0)));
  rmSync(path + end);
  const gone = { code: "STORE_UNAVAILABLE", message: expect.stringContaining(`ledger.db${end} was deleted`) };
  await expect(store.append(batch(sealedEvent("t", 1)))).rejects.toMatchObject(gone);
  await expect(store.head()).rejects.toMatchObject(gone);
  if (end) {
    // As a kill would leave it.
    execFileSync("cp", [path, `${path}.copy`]);
    const copy = openSqliteStore(`${path}.copy`, "existing");
    expect(await copy.readThread("t").finally(copy.close)).toContainEqual(sealedEvent("t", 0));
  }
  await store.close();
});

test.each([
  ["deleted", (path) => rmSync(`${path}-wal`)],
  ["replaced", (path) => execFileSync("sh", ["-c", 'cp "$0" "$0.new" && mv "$0.new" "$0"', `${path}-wal`])],
  ["moved with its folder", (path) => renameSync(dirname(path), `${dirname(path)}.old`)],
])("in a folder that has long been quiet, the next write notices a log that is %s", async (_, harm) => {
  const path = join(scratch(), "quiet/ledger.db");
  const store = openSqliteStore(path, "create");
  await sleep(80);
  for (const seq of [0, 1]) await store.append(batch(sealedEvent("t", seq)));
  harm(path);
  await sleep(80);
  await expect(store.append(batch(sealedEvent("t", 2)))).rejects.toThrow("was deleted or replaced");
  await store.close();
});

test("git ignores the default folder", async () => {
  const dir = scratch();
  const { engine } = await openTestLedger({ store: join(dir, ".council/ledger.db") });
  await engine.send({ ...convene(), threadId: "t" }, principal);
  await engine.close();
  expect(readdirSync(join(dir, ".council"))).toContain("ledger.db-key");
  expect(readFileSync(join(dir, ".council/.gitignore"), "utf8")).toBe("*\n");
});
