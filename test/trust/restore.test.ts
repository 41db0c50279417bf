import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson } from "../../src/integrity/canonical.js";
import { hashOf } from "../../src/integrity/seal.js";
import { quickCli } from "../support/cli.js";
import { convene, inThread, skipRound } from "../support/commands.js";
import { toLines } from "../support/files.js";
import { councilSaying, councils, examples, filesHolding, named, newLedger, open, placeFor } from "./support.js";

async function source() {
  const ledger = await newLedger();
  await ledger.sendAll([...examples(), ...councils("a", "gone"), ...inThread("open", [convene()])]);
  const { note, key } = await ledger.checkpoint();
  await ledger.erase("gone", { reason: "retention" });
  await ledger.sendAll(councilSaying("b", "naïve 成本 🙂 \u2028"));
  return { ledger, backup: await ledger.log(), witness: { checkpoint: note, key } };
}

test("log | restore takes a ledger to EventStoreDB and back, and an old checkpoint still verifies", async () => {
  const { ledger, witness } = await source();
  const server = await placeFor("EventStoreDB");
  const cli = quickCli();
  writeFileSync(process.env.COUNCIL_SIGNING_KEY, readFileSync(`${ledger.store}-key`));
  writeFileSync(join(cli.dir, "note"), witness.checkpoint);
  const proof = ["--checkpoint", "note", "--key", witness.key];
  const first = (await cli.run(["log", "--store", ledger.store])).stdout;
  expect(await cli.run(["restore", "--store", server.store, ...proof], first)).toMatchObject({ status: 0, stderr: "" });
  const second = (await cli.run(["log", "--store", server.store])).stdout;
  expect(second).toBe(first);
  expect((await cli.run(["restore", ...proof], second)).status).toBe(0);

  const latest = await ledger.checkpoint();
  for (const store of [server.store, cli.store]) {
    const copy = await open(store);
    expect(await copy.log()).toEqual(await ledger.log());
    expect((await copy.verify(witness)).problems).toEqual([]);
    expect(await copy.checkpoint()).toEqual(latest);
  }
});

const withHash = ({ data, salt, hash, ...record }) => ({ ...record, data, salt, hash: hashOf(canonicalJson(record)) });
const bare = ({ data, salt, ...event }) => event;

let shared = null;
test.each([
  ["changed text", (log) => log.with(4, { ...log[4], data: { ...log[4].data, x: 1 } }), /line 5: .*TEXT_CHANGED/],
  ["changed facts", (log) => log.with(4, { ...log[4], actor: "x" }), /line 5: .*HASH_MISMATCH/],
  ["a lost line", (log) => log.toSpliced(2, 1), /line 3: .*EVENT_MISSING/],
  ["a repeated line", (log) => log.toSpliced(2, 0, log[1]), /line 3: .*CHAIN_BROKEN/],
  ["removed text", (log) => log.with(6, bare(log[6])), /line 7: .*TEXT_MISSING/],
  ["a broken schema", (log) => log.with(0, withHash({ ...log[0], t: "now" })), /line 1: .*SCHEMA_VIOLATION/],
  ["a command in place of an event", (log) => log.with(1, convene()), /line 2: this is not an event/],
  ["a lost end", (log) => log.slice(0, 9), /line 9: it ends after 9 events/],
  ["a lost thread", (log) => log.filter(({ threadId }) => threadId !== "open"), /not those that the checkpoint covers/],
  ["nothing", () => [], /holds no events/],
])("a backup with %s is refused, and nothing is loaded", async (_, damage, message) => {
  shared ??= source();
  const { backup, witness } = await shared;
  const target = await open(":memory:");
  await expect(target.restore(damage(backup), witness)).rejects.toThrow(message);
  expect(await target.log()).toEqual([]);
});

test("a backup that ends within one command's events is refused", async () => {
  const [ledger, target] = [await open(":memory:"), await open(":memory:")];
  await ledger.play(convene(), skipRound());
  const backup = await ledger.log();
  expect(backup.at(-1).actor).toBe("engine");
  await expect(target.restore(backup.slice(0, -1))).rejects.toThrow(/line 2: it ends in the middle of a command/);
});

test("no edit of a backup's bytes is loaded, or gives anything but a refusal", async () => {
  const { ledger, backup } = await source();
  const { note, key } = await ledger.checkpoint();
  const [lines, target] = [backup.map((event) => JSON.stringify(event)), await open(":memory:")];
  const edits = fc.tuple(fc.nat(lines.length - 1), fc.nat(), fc.nat(2), fc.constantFrom(...'0a-,:"{}[]'));
  const refused = async ([line, at, cut, added]) => {
    const text = lines[line];
    const place = at % text.length;
    let value = null;
    try {
      value = JSON.parse(text.slice(0, place) + added + text.slice(place + cut));
    } catch {
      // Then it stands for a line that holds no event.
    }
    fc.pre(JSON.stringify(value) !== text);
    await expect(target.restore(backup.with(line, value), { checkpoint: note, key })).rejects.toMatchObject({
      code: "INVALID_INPUT",
    });
  };
  await fc.assert(fc.property(edits, refused), { seed: 3, numRuns: 200 });
});

test("a restore goes on from a store's beginning, erasing what was erased since, and refuses any other store", async () => {
  const ledger = await newLedger();
  await ledger.sendAll([...councilSaying("t", "quokka"), ...councils(...named(100))]);
  const older = await ledger.log();
  await ledger.erase("t", { reason: "privacy" });
  const newer = await ledger.log();

  const copy = await newLedger();
  expect(await copy.restore(older)).toMatchObject({ events: 808, added: 808 });
  expect(await copy.restore(newer)).toMatchObject({ events: 809, added: 1 });
  expect(filesHolding(copy.dir, "quokka")).toEqual([]);
  expect(await copy.restore(newer)).toMatchObject({ added: 0 });
  await expect(copy.restore(newer.slice(8, 16))).rejects.toThrow("it differs at line 1");
  await copy.sendAll(councils("more"));
  await expect(copy.restore(newer)).rejects.toThrow("it holds more events");
});

test("a restore stops if another process writes meanwhile", async () => {
  const [{ backup }, copy] = [await source(), await newLedger()];
  const { store } = copy.engine;
  const { appendInOrder } = store;
  store.appendInOrder = (append) => copy.sendAll(councils("intruder")).then(() => appendInOrder(append));
  await expect(copy.restore(backup)).rejects.toThrow("Another process wrote");
});

test("the verb names a torn line and makes no store; it takes a backup as Windows saves it, and makes no key", async () => {
  const { backup } = await source();
  const cli = quickCli();
  const torn = await cli.run(["restore"], toLines(backup.slice(0, 3)).slice(0, -20));
  expect(torn).toMatchObject({ status: 1, stderr: expect.stringContaining("line 3: this is not valid JSON") });
  expect(existsSync(cli.store)).toBe(false);

  writeFileSync(join(cli.dir, "backup"), `\uFEFF${toLines(backup).replaceAll("\n", "\r\n\r\n")}`);
  expect(await cli.run(["restore", "backup"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("signing key"),
  });
  expect(existsSync(`${cli.store}-key`)).toBe(false);
  expect(await (await open(cli.store)).log()).toEqual(backup);
});
