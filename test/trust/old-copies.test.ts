import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { verifyThread } from "../../src/audit/verify/verify-thread.js";
import { rebuild } from "../../src/handlers/projections.js";
import { scratch } from "../support/files.js";
import { codesOf, councilSaying, councils, filesHolding, named, newLedger, open, withDatabase } from "./support.js";

/** A closed ledger of threads a and b, with a copy of its file from before b, and its whole log. */
async function grown() {
  const first = await newLedger();
  await first.sendAll(councils("a"));
  await first.close();
  const older = join(scratch(), "older.db");
  copyFileSync(first.store, older);
  const second = await open(first.store);
  await second.sendAll(councils("b"));
  const log = await second.log();
  await second.close();
  return { store: first.store, older, log };
}

test("an older copy of the store is reported and not signed, until the operator says so", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { store, older } = await grown();
  copyFileSync(older, store);
  const writer = await open(store);
  await writer.sendAll(councils("c"));
  await writer.close();
  expect(warn.mock.calls).toEqual([[expect.stringContaining("ledger.db-signed"), "CouncilWarning"]]);

  const ledger = await open(store);
  expect((await ledger.verify()).problems).toContainEqual(
    expect.objectContaining({ threadId: "b", code: "THREAD_DROPPED" }),
  );
  rmSync(`${store}-signed`);
  expect((await ledger.checkpoint()).size).toBe(16);
  expect((await ledger.verify()).problems).toEqual([]);
});

test.each([
  ["a new ledger", (ledger) => ledger.sendAll(councils("new"))],
  ["a whole backup", async (ledger, log) => expect(await ledger.restore(log)).not.toHaveProperty("setBackFrom")],
  ["an older backup", async (ledger, log) => expect((await ledger.restore(log.slice(0, 8))).setBackFrom).toBe(16)],
])("%s in a deleted ledger's place raises no alarm", async (_, fill) => {
  const { store, log } = await grown();
  rmSync(store);
  const ledger = await open(store);
  expect((await ledger.verify()).problems).toEqual([]);
  await fill(ledger, log);
  const { size } = await ledger.checkpoint();
  expect(await ledger.verify()).toMatchObject({ problems: [], events: size, sealed: size });
});

test("projections from before an erasure are reported, and erasing again clears them", async () => {
  const first = await newLedger();
  await first.sendAll(councilSaying("t", "quokka"));
  await rebuild(first.engine);
  await first.close();
  const [views, older] = [`${first.store}-views`, join(scratch(), "views")];
  copyFileSync(views, older);
  const second = await open(first.store);
  await second.erase("t", { reason: "privacy" });
  await second.close();
  copyFileSync(older, views);

  const ledger = await open(first.store);
  expect(codesOf(await ledger.verify())).toEqual(["TEXT_REMAINS"]);
  await ledger.erase("t", { reason: "privacy" });
  expect(filesHolding(first.dir, "quokka")).toEqual([]);
  expect((await ledger.verify()).problems).toEqual([]);
});

test("one thread's check sees a dropped tail though the ledger's own checkpoint went too, and says what is signed", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const ledger = await newLedger();
  await ledger.sendAll(councils(...named(70)));
  await ledger.checkpoint();
  await ledger.sendAll([{ type: "resolve", threadId: "t3", data: { correct: true } }]);
  expect(await verifyThread(ledger.engine, "t3")).toMatchObject({ ok: true, events: 9, sealed: 8 });
  await ledger.checkpoint();
  withDatabase(ledger.store, "DELETE FROM events WHERE seq = 8; DELETE FROM registers WHERE name = 'checkpoint'");
  expect((await verifyThread(ledger.engine, "t3")).problems).toMatchObject([{ code: "TAIL_DROPPED", seq: 8 }]);
  expect((await verifyThread(ledger.engine, "t4")).problems).toMatchObject([{ code: "CHECKPOINT_MISMATCH" }]);
});
