import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { makeBundle } from "../../src/audit/bundles/bundle.js";
import { signLog } from "../../src/audit/checkpoints/signing.js";
import { verify } from "../../src/audit/verify/verify.js";
import { verifyThread } from "../../src/audit/verify/verify-thread.js";
import { scratch } from "../support/files.js";
import { codesOf, seeded, withDatabase } from "./support.js";
import { catchTamperings, newOriginal, original, reading, tamperedCopy } from "./tampered-ledger.js";
import { tamperings } from "./tampering.js";

test("every kind of tampering is caught, with its thread, event and fault", async () => {
  expect(await catchTamperings(2)).toBe(40);
});

test("a forger who also holds the key and signs anew is caught by the auditor's checkpoint", async () => {
  const [ledger, dir, pick] = [await original(), scratch(), seeded(7)];
  for (const [way, tamper] of Object.entries(tamperings)) {
    const { store } = tamperedCopy(ledger, dir, tamper, pick);
    withDatabase(store, "DELETE FROM registers");
    for (const derived of ["-tree", "-views", "-signed"]) rmSync(store + derived);
    await reading(store, signLog);
    expect((await reading(store, (storage) => verify(storage, ledger.witness))).ok, way).toBe(false);
  }
});

test("workers that share the threads find just what one pass finds", async () => {
  const [ledger, pick] = [await original(), seeded(31_337)];
  const everyThread = (log) => {
    for (const event of log.filter(({ seq, text }) => seq === 1 && text)) tamperings["changed text"](log, event);
    tamperings["changed facts"](log, log[0]);
  };
  const { store } = tamperedCopy(ledger, scratch(), everyThread, pick);
  withDatabase(`${store}-views`, "UPDATE turn_rows SET rationale = 'No.'");
  const [alone, shared] = await reading(store, (storage) =>
    Promise.all([1, 3].map((shares) => verify(storage, ledger.witness, undefined, shares))),
  );
  expect(alone.problems.length).toBeGreaterThan(12);
  expect({ ...shared, problems: new Set(shared.problems) }).toEqual({ ...alone, problems: new Set(alone.problems) });
});

test("only the thread that was rewritten is named, and the key vouches for it no more", async () => {
  const ledger = await original();
  const way = tamperings["text rewritten, with all hashes recomputed"];
  const { store, fault } = tamperedCopy(ledger, scratch(), way, seeded(99_991));
  await reading(store, async (storage) => {
    const { problems } = await verify(storage);
    expect(new Set(problems.map(({ threadId }) => threadId))).toEqual(new Set([fault.threadId, null]));
    expect(codesOf(await verifyThread(storage, fault.threadId))).toContain("EVENT_REWRITTEN");
    await expect(makeBundle(storage, fault.threadId)).rejects.toMatchObject({ code: "STORE_DAMAGED" });
    expect(await verifyThread(storage, "last")).toMatchObject({ ok: true, events: 8, sealed: 8 });
  });
});

test.each([
  ["a projection", "-views", "UPDATE turn_rows SET rationale = 'No.' WHERE seq = 1", "PROJECTION_DIFFERS"],
  ["erased text put back", "", "UPDATE texts SET data = '{}' WHERE data = ''", "TEXT_REMAINS"],
  ["the ledger's checkpoint", "", "UPDATE registers SET value = replace(value, '\\n', '\\n1')", "CHECKPOINT_INVALID"],
  ["a checkpoint that is no JSON", "", "UPDATE registers SET value = x'00ff'", "CHECKPOINT_INVALID"],
  ["text of another type", "", "UPDATE texts SET data = CAST(data AS BLOB) WHERE position = 3", "UNREADABLE"],
  ["a record that is null", "", "UPDATE events SET record = 'null' WHERE position = 3", "UNREADABLE"],
  ["a seq that is text", "", "UPDATE events SET seq = 'x' WHERE position = 3", "CHAIN_BROKEN"],
  ["a lost thread name", "", "DELETE FROM threads WHERE id = 'a'", "CHAIN_BROKEN"],
])("%s is reported", async (_, suffix, sql, code) => {
  const { store } = await original();
  withDatabase(store + suffix, sql);
  expect(codesOf(await reading(store, verify))).toContain(code);
});

test.each([
  ["sqlite_autoindex_threads_1", "last", (page) => page.write("lass", page.indexOf("last"))],
  ["events_by_thread", "last", (page) => page.writeUInt16BE(page.readUInt16BE(3) - 1, 3)],
])("bytes edited in the index %s, which hide events from show, are reported", async (index, threadId, edit) => {
  const { store, witness } = await original();
  const [number, size] = withDatabase(store, (db) =>
    db.prepare("SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?").raw().get(index),
  );
  const bytes = readFileSync(store);
  edit(bytes.subarray((number - 1) * size, number * size));
  writeFileSync(store, bytes);
  const { problems } = await reading(store, (storage) => verify(storage, witness));
  expect(problems).toContainEqual(expect.objectContaining({ threadId, code: "INDEX_DAMAGED" }));
});

test.each([0, -1, 2n ** 60n + 1n])("an event hidden from scans at position %s is no way round", async (position) => {
  const { store } = await original();
  withDatabase(store, `INSERT INTO events SELECT ${position}, thread, 99, hash, record FROM events LIMIT 1`);
  await expect(reading(store, verify)).rejects.toMatchObject({ code: "STORE_DAMAGED" });
});

test("on EventStoreDB, changed text, a rewritten thread and a dropped thread are named too", async () => {
  const { standIn, store, witness, log } = await newOriginal("EventStoreDB");
  const entries = standIn.log.all();
  const replace = (was, is) => {
    for (const entry of entries)
      for (const part of ["data", "metadata"]) entry[part] = Buffer.from(entry[part].toString().replace(was, is));
  };
  const forged = structuredClone(log);
  const victim = forged.find(({ threadId, seq }) => threadId === "a" && seq === 7);
  const before = { ...victim };
  const rewritten = tamperings["facts rewritten, with all hashes recomputed"](forged, victim);
  replace(before.record, victim.record);
  replace(before.hash, victim.hash);
  const text = entries.find(({ stream }) => stream.endsWith("text-last"));
  text.data = Buffer.from(text.data.toString().replace("colour", "flavor"));
  entries.splice(0, entries.length, ...entries.filter(({ stream }) => !stream.endsWith("thread-b")));

  const { problems } = await reading(store, (storage) => verify(storage, witness));
  expect(problems).toEqual(
    expect.arrayContaining(
      [
        rewritten,
        { threadId: "last", seq: 0, code: "TEXT_CHANGED" },
        { threadId: "b", seq: 0, code: "THREAD_DROPPED" },
      ].map((fault) => expect.objectContaining(fault)),
    ),
  );
});
