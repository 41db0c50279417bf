import { createHash } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import { tables, turnColumns } from "../../src/projections/tables.js";

// Each suite takes a factory, as `storeConformance` does: it makes an empty adapter and gives a function that connects.

function connecting(factory) {
  return async () => {
    const open = await factory();
    const connect = async () => {
      const adapter = await open();
      onTestFinished(() => adapter.close?.());
      return adapter;
    };
    return [await connect(), connect];
  };
}

const day = (number) => `2027-01-0${number}T00:00:00.000Z`;
const turn = (given) => [...Object.keys(turnColumns).map((name) => given[name] ?? null), given.carriedFrom ?? null];

function thread(threadId, more = {}) {
  return {
    threadId,
    events: 1,
    convenedAt: day(1),
    closedAt: null,
    ruleBy: null,
    usd: null,
    runId: null,
    parent: null,
    summary: JSON.stringify({ threadId, question: "Why é 🙂?", tags: { team: "x" }, erased: more.erased ?? false }),
    details: JSON.stringify({ rounds: 2, seats: [["ash", "m1", true, null]] }),
    turns: [],
    labels: [],
    erased: false,
    words: [""],
    ...more,
  };
}

async function save(projections, ...threads) {
  const { generation, events } = await projections.progress();
  const to = { generation, events: events + 1, cursor: { position: String(events + 1), hash: "h" } };
  await projections.advance(events, to, threads);
  return to;
}

const query = (parts = {}) => ({ labels: [], words: [], ...parts });
const ids = async (projections, parts = {}, window = {}) =>
  (await projections.list(query(parts), { limit: 99, ...window })).map(({ summary }) => JSON.parse(summary).threadId);

async function rows(projections, statement, parameters = [], timeoutMs = 60_000) {
  const all = [];
  for await (const batch of projections.sql(statement, parameters, timeoutMs)) all.push(...batch.rows);
  return all;
}

export function projectionsConformance(name, factory) {
  const fresh = connecting(factory);
  describe(`${name}'s projections conform`, () => {
    test("rows come back as they were saved, through another connection too, and a later save replaces them", async () => {
      const [projections, connect] = await fresh();
      expect(await projections.progress()).toMatchObject({ events: 0, cursor: undefined });
      const first = turn({ seq: 1, rationale: "So.", confidence: 0.7 });
      await save(projections, thread("a", { turns: [first], labels: ["status open"] }), thread("b"));
      const { erased, words, ...later } = thread("a", {
        events: 3,
        usd: 0.1,
        turns: [first, turn({ seq: 2, carriedFrom: 1 })],
        labels: ["status decided", "member ash"],
      });
      const to = await save(projections, { ...later, erased, words: ["", "", ""] });
      const other = await connect();
      expect([await other.progress(), await other.held(["a", "z"])]).toEqual([to, [later]]);
      expect([await ids(other), await ids(other, { labels: ["status open"] })]).toEqual([["a", "b"], []]);
    });

    test("a step is taken only from where they stand, and only in its own generation", async () => {
      const [projections] = await fresh();
      const to = await save(projections, thread("a"));
      await projections.advance(0, to, [thread("late")]);
      await projections.advance(2, { ...to, events: 3 }, [thread("gap")]);
      await projections.advance(0, { ...to, events: 2 }, [thread("a"), thread("overlap")]);
      expect(await ids(projections)).toEqual(["a", "overlap"]);
      await projections.reset();
      await projections.advance(0, to, [thread("old")]);
      expect(await ids(projections)).toEqual([]);
      expect((await projections.progress()).generation).not.toBe(to.generation);
    });

    test("a thread fits a query if it meets every part", async () => {
      const [projections] = await fresh();
      await save(
        projections,
        thread("a", { labels: ["tag k V", "x 1"], words: ["Red, apples_pie κόστος"], usd: 0.25, ruleBy: day(4) }),
        thread("b", { labels: ["tag k v", "x 1"], words: ["red apricot"], usd: 0.5, convenedAt: day(3) }),
        thread("c", { convenedAt: day(2), ruleBy: day(6) }),
      );
      await save(projections, thread("c", { convenedAt: day(2), ruleBy: day(6), events: 2, words: ["", "pie"] }));
      for (const [parts, found] of [
        [{ labels: ["tag k V"] }, "a"],
        [{ labels: ["x 1"], words: ["red"] }, "ab"],
        [{ words: ["red", "pie"] }, "a"],
        [{ words: ["pie"] }, "ac"],
        [{ words: ["κοστοσ"] }, "a"],
        [{ words: ["apr*"] }, "b"],
        [{ words: ["apr"] }, ""],
        [{ since: day(2), until: day(2) }, "c"],
        [{ ruleBy: day(4) }, "a"],
        [{ threadId: "b", words: ["red"] }, "b"],
      ]) {
        expect((await ids(projections, parts)).join(""), JSON.stringify(parts)).toBe(found);
        expect((await projections.totals(query(parts))).threads).toBe(found.length);
      }
      expect(await projections.totals(query())).toEqual({ threads: 3, usd: 0.75 });
      expect(await projections.totals(query({ threadId: "c" }))).toEqual({ threads: 1, usd: 0 });
    });

    test("a list is paged in either order", async () => {
      const [projections] = await fresh();
      await save(projections, thread("a", { closedAt: day(5) }), thread("b"), thread("c", { closedAt: day(2) }));
      const [, { ordinal }] = await projections.list(query(), { limit: 2 });
      for (const [window, found] of [
        [{ after: ordinal }, "c"],
        [{ after: ordinal, newestFirst: true }, "a"],
        [{ offset: 1, limit: 1 }, "b"],
        [{ sort: "closed" }, "ca"],
        [{ sort: "closed", newestFirst: true, offset: 1 }, "c"],
      ])
        expect((await ids(projections, {}, window)).join(""), JSON.stringify(window)).toBe(found);
    });

    test("erased words are not found", async () => {
      const [projections] = await fresh();
      await save(projections, thread("a", { words: ["secret one"] }), thread("b", { words: ["one"] }));
      await save(projections, thread("a", { events: 2, words: ["secret one", "secret two"], labels: ["l 1"] }));
      await save(projections, thread("a", { events: 3, erased: true, words: [], labels: ["l 2"] }));
      for (const word of ["secret", "two"]) expect(await ids(projections, { words: [word] })).toEqual([]);
      expect(await ids(projections, { words: ["one"] })).toEqual(["b"]);
      expect(await ids(projections, { labels: ["l 1"] })).toEqual([]);
      expect(await ids(projections, { labels: ["l 2"] })).toEqual(["a"]);
      expect((await projections.purge?.(1000)) ?? true).toBe(true);
      expect((await projections.selfCheck?.()) ?? []).toEqual([]);
    });

    test("SQL reads the documented tables, and nothing writes", async () => {
      const [projections] = await fresh();
      const turns = [turn({ seq: 1, rationale: "So." }), turn({ seq: 2, carriedFrom: 1 })];
      await save(projections, thread("a", { turns }));
      for (const [table, names] of Object.entries(tables))
        for await (const { columns } of projections.sql(`SELECT * FROM ${table}`, [], 60_000))
          expect(columns).toEqual(names);
      expect(await rows(projections, "SELECT question, rounds FROM threads WHERE thread_id = ?", ["a"])).toEqual([
        ["Why é 🙂?", 2],
      ]);
      expect(await rows(projections, "SELECT rationale FROM turns ORDER BY seq")).toEqual([["So."], ["So."]]);
      expect(await rows(projections, "SELECT member, model FROM members")).toEqual([["ash", "m1"]]);
      expect(await rows(projections, "SELECT * FROM tags")).toEqual([["a", "team", "x"]]);
      for (const statement of ["DELETE FROM threads", "SELECT 1; SELECT 2", "SELECT * FROM thread_rows"])
        await expect(rows(projections, statement)).rejects.toMatchObject({ code: "INVALID_INPUT" });
    });

    test("a statement that never ends is stopped, and the next one runs", async () => {
      const [projections] = await fresh();
      const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n";
      await expect(rows(projections, endless, [], 100)).rejects.toMatchObject({ code: "TOO_LARGE" });
      expect(await rows(projections, "SELECT 1")).toEqual([[1]]);
    });
  });
}

const digest = (text) => createHash("sha256").update(text).digest("hex");
const tile = (number, ...owners) => ({ number, owners, hashes: owners.map(digest) });
const grown = (size) => ({ size, peaks: [digest("peak")], cursor: { position: String(size), hash: digest("last") } });

export function treeConformance(name, factory) {
  const fresh = connecting(factory);
  describe(`${name}'s tree conforms`, () => {
    test("tiles, subtrees and progress come back through another connection, until a reset", async () => {
      const [tree, connect] = await fresh();
      const empty = { size: 0, peaks: [], cursor: undefined };
      expect(await tree.progress()).toEqual(empty);
      await tree.advance(0, grown(1), [tile(0, "a 0")], []);
      const tiles = [tile(0, "a 0", "ab 0"), tile(1, "b 0"), tile(2, "a 1", "a 2")];
      await tree.advance(1, grown(514), tiles, [[2 ** 40, digest("root")]]);
      const other = await connect();
      expect([await other.progress(), await other.tile(0), await other.tile(3)]).toEqual([
        grown(514),
        tiles[0],
        undefined,
      ]);
      expect([await other.subtree(2 ** 40), await other.subtree(1)]).toEqual([digest("root"), undefined]);
      expect(await Promise.all([3, 2, 0].map((end) => other.lastTileWith("a", end)))).toEqual([2, 0, undefined]);
      await other.reset();
      expect([await tree.progress(), await tree.tile(0), await tree.lastTileWith("a", 9)]).toEqual([
        empty,
        undefined,
        undefined,
      ]);
    });

    test("a step that is late, or that would leave a gap, changes nothing", async () => {
      const [tree] = await fresh();
      await tree.advance(0, grown(2), [tile(0, "a 0", "a 1")], []);
      await tree.advance(0, grown(1), [tile(0, "a 0")], []);
      await tree.advance(256, grown(257), [tile(1, "b 0")], []);
      expect([await tree.progress(), await tree.tile(0), await tree.tile(1)]).toEqual([
        grown(2),
        tile(0, "a 0", "a 1"),
        undefined,
      ]);
    });
  });
}

export function signingKeyConformance(name, factory) {
  test(`${name} gives racing makers one key, and keeps it`, async () => {
    const [place, connect] = await connecting(factory)();
    const other = await connect();
    const [first, second] = await Promise.all([place.make(), other.make()]);
    expect([second.key, (await other.read()).key]).toEqual([first.key, first.key]);
  });
}

export function rollbackGuardConformance(name, factory) {
  test(`${name} keeps the last value until it is cleared`, async () => {
    const [guard, connect] = await connecting(factory)();
    expect(await guard.read()).toBeUndefined();
    for (const value of ["a longer value", "é"]) await guard.write(value);
    expect(await (await connect()).read()).toBe("é");
    await guard.clear();
    expect(await guard.read()).toBeUndefined();
  });
}
