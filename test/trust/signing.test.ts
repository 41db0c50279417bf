import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readCheckpoint } from "../../src/audit/checkpoints/stored-checkpoint.js";
import { rootOfLeaves } from "../../src/integrity/merkle.js";
import { quickCli, testCli } from "../support/cli.js";
import { parseLines, scratch, toLines } from "../support/files.js";
import { codesOf, councils, named, newLedger, open, placeFor, stores, withDatabase } from "./support.js";

function warnings() {
  const spy = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.map(([message]) => message);
}

describe.each(stores)("on %s", (kind) => {
  test("a writer signs when it closes, and the next one extends that tree", async () => {
    const first = await newLedger(kind);
    await first.sendAll(councils("a"));
    await first.close();
    const second = await open(first.store);
    const old = await readCheckpoint(second.engine.store);
    expect(old.size).toBe(8);

    await second.sendAll(councils(...named(40)));
    const latest = await second.checkpoint();
    const root = Buffer.from(rootOfLeaves((await second.log()).map(({ hash }) => hash)), "hex").toString("base64");
    expect(latest).toMatchObject({ size: 328, root, key: old.key });
    expect(latest.note).toMatch(`${latest.key.split("+")[0]}\n328\n${root}\n\n— `);
    expect(await second.verify({ checkpoint: old.note, key: old.key })).toMatchObject({ ok: true, sealed: 328 });
  });

  test("a writer that runs long signs unasked", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => vi.useRealTimers());
    const ledger = await newLedger(kind);
    await ledger.sendAll(councils("a"));
    expect(await readCheckpoint(ledger.engine.store)).toBeUndefined();
    vi.advanceTimersByTime(5000);
    await expect.poll(async () => (await readCheckpoint(ledger.engine.store))?.size, { timeout: 60_000 }).toBe(8);
  });

  test("racing processes end with one key and one history", async () => {
    const { store, dir } = await placeFor(kind);
    const [cli, here] = [testCli({ COUNCIL_STORE: store }), quickCli({ COUNCIL_STORE: store })];
    const write = async (prefix) => {
      const sent = await cli.run(["send", "--json"], toLines(councils(...named(12, prefix))));
      expect(sent).toMatchObject({ status: 0, stderr: "" });
      return here.json("checkpoint");
    };
    const seen = await Promise.all(["a", "b", "c"].map(write));
    expect(new Set(seen.map(({ key }) => key)).size).toBe(1);
    expect(readdirSync(dir).filter((name) => name.includes("key"))).toHaveLength(1);
    const ledger = await open(store);
    for (const { note, key } of seen)
      expect(await ledger.verify({ checkpoint: note, key })).toMatchObject({ ok: true, events: 288, sealed: 288 });
  });
});

test("the key and every other file can be read by their owner alone", async () => {
  const { dir, sendAll, close } = await newLedger();
  await sendAll(councils("a"));
  await close();
  const modes = Object.fromEntries(readdirSync(dir).map((name) => [name, statSync(join(dir, name)).mode & 0o777]));
  expect(modes).toEqual({
    "ledger.db": 0o600,
    "ledger.db-key": 0o600,
    "ledger.db-signed": 0o600,
    "ledger.db-tree": 0o600,
  });
});

test("a ledger in memory signs, proves and writes no file", async () => {
  const dir = scratch();
  vi.stubEnv("COUNCIL_SIGNING_KEY", join(dir, "key"));
  onTestFinished(() => vi.unstubAllEnvs());
  const ledger = await open(":memory:");
  expect((await ledger.checkpoint()).size).toBe(0);
  await ledger.sendAll(councils("a"));
  expect((await ledger.bundle("a")).proof.index).toBe(7);
  expect(await ledger.verify({ key: (await ledger.checkpoint()).key })).toMatchObject({ ok: true, sealed: 8 });
  await ledger.close();
  expect(readdirSync(dir)).toEqual([]);
});

test("a log that has lost signed events is not signed again", async () => {
  const told = warnings();
  const first = await newLedger();
  await first.sendAll(councils("a", "b"));
  const { note } = await first.checkpoint();
  await first.close();
  withDatabase(first.store, "DELETE FROM events WHERE position > 8; DELETE FROM texts WHERE position > 8");
  const second = await open(first.store);
  await second.sendAll(councils("c", "d"));
  await expect(second.checkpoint()).rejects.toMatchObject({ code: "STORE_DAMAGED" });
  expect((await readCheckpoint(second.engine.store)).note).toBe(note);
  expect(codesOf(await second.verify())).toContain("THREAD_DROPPED");
  await second.close();
  expect(told()).toEqual([expect.stringContaining("no longer holds")]);
});

test("a lost key is never replaced unasked, and a change of keys keeps old checkpoints good", async () => {
  const [cli, told] = [quickCli(), warnings()];
  await cli.send(...councils("a"));
  const old = await cli.json("checkpoint");
  renameSync(`${cli.store}-key`, join(cli.dir, "away"));
  const sent = await cli.run(["send", "--json"], toLines(councils("b")));
  expect([sent.status, told()]).toEqual([0, [expect.stringContaining("is missing")]]);
  expect(existsSync(`${cli.store}-key`)).toBe(false);
  expect(await cli.run(["checkpoint"])).toMatchObject({
    stdout: old.note,
    stderr: expect.stringContaining("not signed"),
  });

  const changed = await cli.json("checkpoint", "--new-key");
  expect(changed.size).toBe(16);
  expect(changed.key).not.toBe(old.key);
  const ledger = await open(cli.store);
  expect((await ledger.verify({ checkpoint: old.note, key: old.key })).ok).toBe(true);
  expect(codesOf(await ledger.verify({ key: old.key }))).toEqual(["CHECKPOINT_INVALID"]);
  expect(codesOf(await ledger.verify({ checkpoint: old.note, key: changed.key }))).toEqual(["CHECKPOINT_INVALID"]);
});

test("COUNCIL_SIGNING_KEY names the key's file; a server's ledger needs it, and a key itself is refused unprinted", async () => {
  const ledger = await newLedger("EventStoreDB");
  await ledger.sendAll(councils("a"));
  const path = process.env.COUNCIL_SIGNING_KEY;
  const withKey = async (key) => {
    vi.stubEnv("COUNCIL_SIGNING_KEY", key);
    return open(ledger.store);
  };
  await expect((await withKey("")).checkpoint()).rejects.toThrow("Set COUNCIL_SIGNING_KEY");
  writeFileSync(path, "rubbish");
  await expect(ledger.checkpoint()).rejects.toThrow("not an Ed25519 private key");
  rmSync(path);
  expect((await ledger.checkpoint()).size).toBe(8);
  warnings();
  await expect((await withKey(readFileSync(path, "utf8"))).bundle("a")).rejects.toThrow(
    /^COUNCIL_SIGNING_KEY holds a key\. [\w ]+\.$/,
  );
  await ledger.close();
});

test("a checkpoint is taken however it was saved, and anything else is refused", async () => {
  const cli = quickCli();
  await cli.send(...councils("a"));
  const json = (await cli.run(["checkpoint", "--json"])).stdout;
  const [{ note, key }] = parseLines(json);
  const ledger = await open(cli.store);
  for (const checkpoint of [json, note.trimEnd(), `\uFEFF${note.replaceAll("\n", "\r\n")}\r\n`])
    expect((await ledger.verify({ checkpoint, key: `${key}\n` })).ok).toBe(true);
  for (const checkpoint of ["", "null", "{}", '{"note": 5}', note.slice(0, 30), 5])
    await expect(ledger.verify({ checkpoint, key })).rejects.toMatchObject({ code: "INVALID_INPUT" });

  writeFileSync(join(cli.dir, "note"), note);
  writeFileSync(join(cli.dir, "key"), `${key}\n`);
  expect((await cli.run(["verify", "--checkpoint", "note", "--key", "key"])).status).toBe(0);
  expect((await cli.run(["verify", "--checkpoint", "note"])).status).toBe(2);
});
