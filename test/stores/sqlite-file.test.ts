import { spawn } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { openLedgerFile } from "../../src/stores/sqlite/format.js";
import { bin, finished, testCli } from "../support/cli.js";
import { convene, inThread, wholeCouncil } from "../support/commands.js";
import { parseLines, scratch, toLines } from "../support/files.js";

test("the ledger is in WAL mode, fully synchronous, and of format 1", () => {
  const db = openLedgerFile(join(scratch(), "ledger.db"), "create");
  expect(
    ["journal_mode", "synchronous", "fullfsync", "user_version"].map((name) => db.pragma(name, { simple: true })),
  ).toEqual(["wal", 2, 1, 1]);
  db.close();
});

test.skipIf(process.platform === "win32")("its files are private", async () => {
  const cli = testCli();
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
    (path) => openLedgerFile(path, "create").exec("PRAGMA user_version = 2").close(),
    /format 2.*Upgrade/,
  ],
])("a file of %s is refused and left as it was", async (_, make, message) => {
  const cli = testCli();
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
    const cli = testCli();
    const commands = Array.from({ length: 200 }, (_, n) =>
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
