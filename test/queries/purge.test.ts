import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { childrenOf } from "../../src/audit/erasure/descendants.js";
import { purgeProjections, rebuild } from "../../src/handlers/projections.js";
import { Database } from "../../src/stores/sqlite/connection.js";
import { convene, deliberation, inThread, synthesize, wholeCouncil } from "../support/commands.js";
import { principal } from "../support/ledger.js";
import { checkViews, fileLedger, idsOf, orderErasure, otherReader, sendAll, viewFilesHolding } from "./support.js";

// The index drops the letters that a word shares with the one before it, so its ending is what is searched for.
const [SECRET, ENDING] = ["zanzibarquokka", "barquokka"];
const others = (first, count) =>
  Array.from({ length: count }, (_, n) => inThread(`other-${first + n}`, wholeCouncil())).flat();

/** A ledger whose views followed the secret thread turn by turn, so that old copies of its rows lie about. */
async function withSecret() {
  const ledger = await fileLedger();
  await sendAll(ledger, others(0, 30));
  const said = { rationale: `It is ${SECRET}. ${"Padding. ".repeat(3000)} ${SECRET}` };
  for (const command of [...deliberation(["Red", "Red", "Red"], { question: `${SECRET}?` }, said), synthesize()]) {
    await ledger.play(command);
    expect(await idsOf(ledger.engine, { search: SECRET })).toEqual(["t"]);
  }
  await sendAll(ledger, others(30, 30));
  expect(viewFilesHolding(ledger.store, ENDING)).not.toEqual([]);
  return ledger;
}

async function erase(ledger) {
  await orderErasure(ledger, "t");
  await ledger.engine.store.destroyText(["t"]);
}

test("a purge leaves none of an erased thread's words in any file, and keeps the rest", async () => {
  const ledger = await withSecret();
  await erase(ledger);
  expect(await purgeProjections(ledger.engine)).toBe(true);
  expect(viewFilesHolding(ledger.store, ENDING)).toEqual([]);
  expect(await idsOf(ledger.engine, { search: SECRET })).toEqual([]);
  expect(await idsOf(ledger.engine, { search: "colour" })).toHaveLength(60);
  expect(await idsOf(ledger.engine, { member: "ash" })).toContain("t");
  expect(await checkViews(ledger.engine)).toEqual([]);
});

test("it also clears what a rebuild left in free pages", async () => {
  const ledger = await withSecret();
  await erase(ledger);
  await rebuild(ledger.engine);
  expect(await purgeProjections(ledger.engine)).toBe(true);
  expect(viewFilesHolding(ledger.store, ENDING)).toEqual([]);
});

test("it says so while a reader prevents it, and succeeds afterwards", async () => {
  const ledger = await withSecret();
  const reader = new Database(ledger.views, { readonly: true }).exec("BEGIN; SELECT * FROM threads");
  await erase(ledger);
  await idsOf(ledger.engine);
  expect(await (await ledger.engine.projections()).purge(20)).toBe(false);
  reader.exec("COMMIT");
  expect(await purgeProjections(ledger.engine)).toBe(true);
  expect(viewFilesHolding(ledger.store, ENDING)).toEqual([]);
  reader.close();
});

test("a follower that read the text before the erasure cannot write it afterwards", async () => {
  const ledger = await withSecret();
  const slow = await otherReader(ledger.store);
  const [hasRead, mayGoOn] = [{}, {}].map((gate) =>
    Object.assign(gate, { at: new Promise((open) => Object.assign(gate, { open })) }),
  );
  const views = await slow.projections();
  const { advance } = views;
  views.advance = async (...step) => {
    hasRead.open();
    await mayGoOn.at;
    return advance(...step);
  };
  const rebuilding = rebuild(slow);
  await hasRead.at;
  await erase(ledger);
  expect(await purgeProjections(ledger.engine)).toBe(true);
  mayGoOn.open();
  expect(await rebuilding).toMatchObject({ threads: 61 });
  expect(viewFilesHolding(ledger.store, ENDING)).toEqual([]);
});

test("a thread cannot be found from the moment that its erasure is ordered", async () => {
  const ledger = await withSecret();
  await orderErasure(ledger, "t");
  expect(await idsOf(ledger.engine, { search: SECRET })).toEqual([]);
});

test("forks are found with views and without, and neither that nor a purge or check builds any", async () => {
  const ledger = await fileLedger();
  await ledger.play(...wholeCouncil());
  const forksOf = async (...parents) => Object.fromEntries(await childrenOf(ledger.engine, parents));
  const { head: hash } = await ledger.record();
  for (const [threadId, parent] of [
    ["a", "t"],
    ["b", "a"],
    ["c", "t"],
  ])
    await ledger.send({ ...convene(), threadId }, { ...principal, origin: { kind: "fork", parent, seq: 0, hash } });
  expect(await forksOf("t")).toEqual({ a: "t", c: "t" });
  expect(await forksOf("a", "c")).toEqual({ b: "a" });
  expect(await purgeProjections(ledger.engine)).toBe(true);
  expect(await checkViews(ledger.engine)).toEqual([]);
  expect(existsSync(ledger.views)).toBe(false);
  await idsOf(ledger.engine);
  expect(await forksOf("t")).toEqual({ a: "t", c: "t" });
  expect(await forksOf("a", "c")).toEqual({ b: "a" });
});
