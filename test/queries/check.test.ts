import { expect, test } from "vitest";
import { projectionChecker } from "../../src/audit/verify/projection-checks.js";
import { purgeProjections, rebuild } from "../../src/handlers/projections.js";
import { inThread, resolve, wholeCouncil } from "../support/commands.js";
import {
  alter,
  checkViews,
  exampleCommands,
  fileLedger,
  idsOf,
  orderErasure,
  otherReader,
  sendAll,
} from "./support.js";

async function projected() {
  const ledger = await fileLedger();
  await sendAll(ledger, [...["a", "b", "c"].flatMap((id) => inThread(id, wholeCouncil())), ...exampleCommands()]);
  await idsOf(ledger.engine);
  return ledger;
}
const named = async (storage) => (await checkViews(storage)).map(({ threadId }) => threadId);

test.each([
  [
    "a changed summary",
    "UPDATE thread_rows SET summary = json_set(summary, '$.clearance', 'no-go') WHERE ordinal = 2",
    ["b"],
  ],
  ["changed details", "UPDATE thread_rows SET details = json_set(details, '$.rounds', 9) WHERE ordinal = 2", ["b"]],
  ["a changed turn", "UPDATE turn_rows SET rationale = 'No.' WHERE ordinal = 2 AND seq = 1", ["b"]],
  ["a dropped turn", "DELETE FROM turn_rows WHERE ordinal = 2 AND seq = 7", ["b"]],
  ["an added turn", "INSERT INTO turn_rows (ordinal, seq) VALUES (2, 8)", ["b"]],
  ["a thread set back", "UPDATE thread_rows SET events = 3 WHERE ordinal = 2", ["b"]],
  ["a thread set forward", "UPDATE thread_rows SET events = 30 WHERE ordinal = 2", ["b"]],
  ["a renamed thread", "UPDATE thread_rows SET thread_id = 'z' WHERE ordinal = 2", ["b"]],
  ["a dropped thread", "DELETE FROM thread_rows WHERE ordinal = 2", ["b", null]],
  [
    "an invented thread",
    `INSERT INTO thread_rows (ordinal, thread_id, convened_at, summary) VALUES (99, 'z', '', '{"threadId":"z"}')`,
    ["z"],
  ],
  [
    "a thread hidden from search",
    "CREATE VIRTUAL TABLE temp.entries USING fts5vocab (main, search, instance); INSERT INTO search (search, rowid, terms) SELECT 'delete', 2, group_concat(term, ' ') FROM entries WHERE doc = 2",
    ["b"],
  ],
  ["words taken from the index", "UPDATE term_rows SET terms = ' other ' WHERE ordinal = 2", ["b"]],
  ["a redefined projection", "DROP VIEW tags; CREATE VIEW tags AS SELECT 1", [null]],
  ["a dropped table", "DROP TABLE turn_rows", [null]],
  ["a lost place", "DELETE FROM progress", [null]],
])("%s is found, and a rebuild mends it", async (_, sql, threads) => {
  const { engine, views } = await projected();
  expect(await named(engine)).toEqual([]);
  alter(views, sql);
  expect(await named(engine)).toEqual(threads);
  await rebuild(engine);
  expect(await named(engine)).toEqual([]);
});

test("words left in the index for an erased thread are found", async () => {
  const ledger = await projected();
  await orderErasure(ledger, "b");
  await idsOf(ledger.engine);
  expect(await named(ledger.engine)).toEqual([]);
  alter(ledger.views, "INSERT INTO term_rows VALUES (2, ' colour ')");
  expect(await named(ledger.engine)).toEqual(["b"]);
});

test("views that only lag behind the log raise no alarm, even over an erasure", async () => {
  const ledger = await projected();
  await sendAll(ledger, [...inThread("d", wholeCouncil()), ...inThread("a", [resolve({ answer: "Red" })])]);
  await orderErasure(ledger, "b");
  expect(await named(ledger.engine)).toEqual([]);
  await ledger.engine.store.destroyText(["b"]);
  expect(await named(ledger.engine)).toEqual([]);
});

test.each([
  ["follows new events", idsOf],
  ["purges", purgeProjections],
  ["rebuilds", rebuild],
])("no alarm is raised if another process %s in mid-check", async (_, act) => {
  const ledger = await projected();
  const checker = await projectionChecker(ledger.engine, () => true);
  for await (const batch of ledger.engine.store.readAll({ withText: true })) {
    await sendAll(ledger, [...inThread("d", wholeCouncil()), ...inThread("a", [resolve({ answer: "Red" })])]);
    await orderErasure(ledger, "b");
    await ledger.engine.store.destroyText(["b"]);
    await act(await otherReader(ledger.store));
    await checker.check(batch);
  }
  expect(await checker.finish(true)).toEqual([]);
});

test("threads that span many batches are compared too", async () => {
  const ledger = await fileLedger();
  const ids = Array.from({ length: 150 }, (_, n) => `t${n}`);
  await sendAll(
    ledger,
    wholeCouncil().flatMap((command) => ids.map((threadId) => ({ ...command, threadId }))),
  );
  await idsOf(ledger.engine);
  alter(ledger.views, "UPDATE turn_rows SET answer = 'Blue' WHERE ordinal = 140 AND seq = 7");
  expect(await named(ledger.engine)).toEqual(["t139"]);
});

test("a worker compares only its own share of the threads", async () => {
  const { engine, views } = await projected();
  alter(views, "UPDATE turn_rows SET answer = 'Blue' WHERE ordinal IN (1, 2)");
  expect(await checkViews(engine, (threadId) => threadId !== "a")).toMatchObject([{ threadId: "b" }]);
});
