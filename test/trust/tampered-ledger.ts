import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { verify } from "../../src/audit/verify/verify.js";
import { rebuild } from "../../src/handlers/projections.js";
import { openStorage } from "../../src/open.js";
import { scratch } from "../support/files.js";
import { councils, examples, newLedger, seeded, withDatabase } from "./support.js";
import { tamperings } from "./tampering.js";

/** A closed ledger of interleaved threads in all three protocols, one of them erased, and its auditor's checkpoint. */
export async function newOriginal(kind) {
  const ledger = await newLedger(kind);
  const commands = [...examples(), ...councils("a", "b", "gone")];
  const turnOf = (command) => commands.filter(({ threadId }) => threadId === command.threadId).indexOf(command);
  await ledger.sendAll(commands.toSorted((one, other) => turnOf(one) - turnOf(other)));
  await ledger.erase("gone", { reason: "privacy" });
  await ledger.sendAll(councils("last"));
  await rebuild(ledger.engine);
  const { note, key } = await ledger.checkpoint();
  const log = [];
  for await (const batch of ledger.engine.store.readAll({ withText: true })) log.push(...batch);
  await ledger.close();
  return { ...ledger, log, witness: { checkpoint: note, key } };
}

let built = null;

/** As `newOriginal` on SQLite, but built once, and written out afresh for each test. */
export async function original() {
  built ??= newOriginal("SQLite").then(({ dir, log, witness }) => ({
    files: readdirSync(dir).map((name) => [name, readFileSync(join(dir, name))]),
    log,
    witness,
  }));
  const [{ files, log, witness }, dir] = [await built, scratch()];
  for (const [name, bytes] of files) writeFileSync(join(dir, name), bytes);
  return { dir, store: join(dir, "ledger.db"), log, witness };
}

function overwrite(db, log) {
  db.exec("BEGIN; DELETE FROM events; DELETE FROM texts; DELETE FROM threads");
  const addThread = db.prepare("INSERT OR IGNORE INTO threads (id) VALUES (@threadId)");
  const addEvent = db.prepare(
    "INSERT INTO events SELECT NULL, key, @seq, @hash, @record FROM threads WHERE id = @threadId",
  );
  const addText = db.prepare("INSERT INTO texts VALUES (last_insert_rowid(), @salt, @text)");
  for (const event of log) {
    addThread.run(event);
    addEvent.run(event);
    if (event.text !== undefined) addText.run(event);
  }
  db.exec("COMMIT");
}

export async function reading(store, work) {
  const storage = await openStorage(store, "existing");
  return work(storage).finally(storage.close);
}

/** Tampers with a copy of the ledger in `dir`, and gives the copy's path with the fault that is to be found. */
export function tamperedCopy(ledger, dir, tamper, pick) {
  cpSync(ledger.dir, dir, { recursive: true });
  const log = structuredClone(ledger.log);
  const victims = log.filter(({ threadId }) => threadId !== "gone");
  const fault = tamper(log, victims[pick(victims.length)], pick);
  const store = join(dir, "ledger.db");
  withDatabase(store, (db) => overwrite(db, log));
  return { store, fault };
}

/** Tampers in each way `rounds` times, and gives how many times that was. */
export async function catchTamperings(rounds) {
  const [ledger, dir, pick] = [await original(), scratch(), seeded(2027)];
  const untouched = tamperedCopy(ledger, dir, () => {}, pick);
  expect(await reading(untouched.store, (storage) => verify(storage, ledger.witness))).toMatchObject({ problems: [] });

  let done = 0;
  for (const [way, tamper] of Object.entries(tamperings)) {
    for (let round = 0; round < rounds; round++, done++) {
      const { store, fault } = tamperedCopy(ledger, dir, tamper, pick);
      // Every other forger also removes the ledger's own checkpoint.
      if (round % 2) withDatabase(store, "DELETE FROM registers");
      const { ok, problems } = await reading(store, (storage) => verify(storage, ledger.witness));
      expect(ok, way).toBe(false);
      expect(problems, way).toContainEqual(expect.objectContaining(fault));
    }
  }
  return done;
}
