import { expect, test } from "vitest";
import { LedgerError } from "../../src/domain/errors.js";
import { engineOn } from "../../src/open.js";
import { resolve, wholeCouncil } from "../support/commands.js";
import { importInto, lines, researchLedger, saved } from "./support.js";

const HEAD = "thread,member,round,answer,truth";
const rows = ["t,a,1,true,1.0", "t,b,1,1.0,", "t,a,2,1.0,", "t,b,2,1.0,"];
const table = lines(HEAD, ...rows);

test("importing again changes nothing, though the file was renamed and saved anew", async () => {
  const ledger = await researchLedger();
  await ledger.import(table);
  const before = await ledger.log();
  const resaved = saved(
    lines(HEAD, ...rows.toReversed())
      .replace("true", "TRUE")
      .replaceAll("1.0", "1"),
    "new name.csv",
  );
  expect(await importInto(ledger.engine, resaved, { format: "table" })).toMatchObject({
    ok: true,
    unchanged: 1,
    supplied: 0,
  });
  expect(await ledger.log()).toEqual(before);
});

test.each([1, 2, 3, 4, 5, 6])("an import cut short after %i commands is finished by the next", async (commits) => {
  const [ledger, whole] = [await researchLedger(), await researchLedger()];
  const { store } = ledger.engine;
  let left = commits;
  const append = (batch) =>
    left-- > 0 ? store.append(batch) : Promise.reject(new LedgerError("STORE_UNAVAILABLE", "Full."));
  const failing = await engineOn({ ...ledger.engine, store: { ...store, append } }, {});
  await expect(importInto(failing, saved(table), { format: "table" })).rejects.toThrow(/again will finish it/);
  expect((await ledger.record()).clearance).toBe("no-go");

  expect(await ledger.import(table)).toMatchObject({ ok: true, completed: 1 });
  await whole.import(table);
  expect(await ledger.said()).toEqual(await whole.said());
});

test("a truth that comes later is added, and one recorded by hand is left alone", async () => {
  const ledger = await researchLedger();
  const unresolved = table.replace("true,1.0", "true,");
  await ledger.import(unresolved);
  expect(await ledger.import(table)).toMatchObject({ completed: 1 });
  await ledger.play(resolve({ answer: "true" }));
  for (const content of [table, unresolved]) expect(await ledger.import(content)).toMatchObject({ unchanged: 1 });
  expect((await ledger.record()).outcome.answer).toBe("true");
});

test("another thread under the same id is reported, not merged", async () => {
  const ledger = await researchLedger();
  await ledger.import(table);
  const before = await ledger.log();
  const other = table.replace("t,b,2,1.0", "t,b,2,true");
  const { refused } = await ledger.import(other);
  expect(refused).toMatchObject([{ threadId: "t", code: "THREAD_EXISTS" }]);
  expect(refused[0].message).toMatch(/event 4 .*"revisedAnswer"/);
  expect(await ledger.log()).toEqual(before);
  expect(await ledger.import(other, { prefix: "b-" })).toMatchObject({ imported: 1 });
});

test("a live council is never added to", async () => {
  const ledger = await researchLedger();
  await ledger.play(...wholeCouncil().slice(0, 2));
  expect((await ledger.import(table)).refused).toMatchObject([{ code: "THREAD_EXISTS" }]);
  expect(await ledger.log()).toHaveLength(2);
});

test.each([false, true])("files that share an id are told apart (dry run: %s)", async (dryRun) => {
  const ledger = await researchLedger();
  const files = [table, table, table.replaceAll(",b,", ",c,")].map((content) => saved(content));
  const result = await importInto(ledger.engine, files, { format: "table", dryRun });
  expect(result).toMatchObject({ imported: 1, unchanged: 1, refused: [{ file: files[2], code: "THREAD_EXISTS" }] });
  expect(await ledger.log()).toHaveLength(dryRun ? 0 : 7);
});

test("of two different threads imported at once under one id, one is kept whole", async () => {
  const [ledger, ...alone] = [await researchLedger(), await researchLedger(), await researchLedger()];
  const tables = [table, table.replace("t,a,2,1.0", "t,a,2,true").replace("t,b,2,1.0", "t,b,2,true")];
  const results = await Promise.all(tables.map((content) => ledger.import(content)));
  const winner = results.findIndex(({ ok }) => ok);
  expect(results[1 - winner].ok).toBe(false);
  await alone[0].import(tables[winner]);
  expect(await ledger.said()).toEqual(await alone[0].said());
});

test("importing again does not bring erased text back", async () => {
  const ledger = await researchLedger();
  await ledger.import(table);
  await ledger.play({ type: "erase", data: { reason: "privacy" } });
  const before = await ledger.log();
  expect(await ledger.import(table)).toMatchObject({ ok: true, unchanged: 1 });
  expect(await ledger.log()).toEqual(before);
});
