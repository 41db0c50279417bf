import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { verify } from "../../src/audit/verify/verify.js";
import { openStorage } from "../../src/open.js";
import { finished, quickCli } from "../support/cli.js";
import { convene } from "../support/commands.js";
import { root } from "../support/files.js";
import { codesOf, open } from "./support.js";
import { holdsWord, worded } from "./worded-ledger.js";

test.each([
  ["SQLite", "before forks are erased"],
  ["SQLite", "before text is deleted"],
  ["SQLite", "before the log's journal is emptied"],
  ["SQLite", "before the projections' journal is emptied"],
  ["SQLite", "before completion"],
  ["EventStoreDB", "before text is deleted"],
])("on %s, after kill -9 %s, the next writer finishes the erasure", async (kind, step) => {
  const ledger = await worded(kind);
  await ledger.close();
  const child = spawn(process.execPath, [join(root, "test/trust/killed-eraser.mjs"), ledger.store, "t", step]);
  expect(await finished(child)).toMatchObject({ signal: "SIGKILL" });

  const reader = await openStorage(ledger.store, "existing");
  onTestFinished(reader.close);
  expect(await reader.store.pendingErasures()).toContain("t");
  const next = await open(ledger.store);
  expect(holdsWord(ledger)).toEqual([]);
  expect((await next.record("grandchild")).erased).toBe(true);
  expect((await next.verify()).problems).toEqual([]);
});

/** Another process that holds a snapshot of the file until it is told to let go, and then keeps the file open. */
async function snapshotHolder(path) {
  const script = `const db = new (require("better-sqlite3"))(process.argv[1]);
    db.exec("BEGIN; SELECT count(*) FROM texts"); console.log("holding");
    process.stdin.on("data", () => { db.exec("COMMIT"); console.log("released"); });`;
  const child = spawn(process.execPath, ["-e", script, path], { cwd: root });
  onTestFinished(() => void child.kill());
  await once(child.stdout, "data");
  return () => child.stdin.write("go") && once(child.stdout, "data");
}

test("under a reader's snapshot the erasure stays pending and says so, until a later writer ends it", async () => {
  const ledger = await worded();
  await ledger.close();
  const release = await snapshotHolder(ledger.store);
  const cli = quickCli({ COUNCIL_STORE: ledger.store });
  const refused = await cli.run(["erase", "t", "--reason", "privacy", "--yes", "--json"]);
  expect(refused).toMatchObject({ status: 1, stdout: expect.stringContaining("ERASURE_PENDING") });
  expect(holdsWord(ledger)).not.toEqual([]);

  const reader = await openStorage(ledger.store, "existing");
  expect(codesOf(await verify(reader).finally(reader.close))).toEqual(Array(3).fill("ERASURE_PENDING"));

  await release();
  await cli.send(convene({ modelBindings: ["ash", "birch"] }));
  expect(holdsWord(ledger)).toEqual([]);
  expect((await (await open(ledger.store)).verify()).problems).toEqual([]);
});
