import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { queryMethods } from "../../src/handlers/queries/library.js";
import { querySql } from "../../src/handlers/queries/sql.js";
import { checkStatement } from "../../src/stores/sqlite/projections/statement.js";
import {
  convene,
  critique,
  proposals,
  propose,
  resolve,
  rule,
  skipMember,
  synthesize,
  wholeCouncil,
} from "../support/commands.js";
import { given } from "../support/ledger.js";
import { checkViews, exampleCommands, fileLedger, orderErasure, sendAll } from "./support.js";

const sqlOn = ({ engine }) => queryMethods(engine).sql;

test("the projections hold what the record and the log do", async () => {
  const brief = {
    riskTier: "T3",
    action: "Paint it.",
    proceedOn: ["Red", "Green"],
    metadata: { ticket: 7 },
    tags: { team: "a.b", "x.y": "1" },
    modelBindings: [{ id: "ash", model: "m-1" }, "birch", "cedar", "elder"],
  };
  const ledger = await given(
    { ...convene(brief), runId: "run-1" },
    propose("ash", "Red"),
    { ...propose("birch", "Red"), tokens: { input: 7, output: 3, usd: 0.25, model: "m-2" } },
    propose("cedar", "Blue"),
    skipMember("elder"),
    ...[critique("ash", "Red"), critique("birch", "Red", { rationale: "Still." }), critique("cedar", "Blue")],
    synthesize(),
    rule("override", { decision: "Green" }),
    resolve({ answer: "blue" }),
  );
  const [sql, record] = [sqlOn(ledger), await ledger.record()];
  const [thread] = await sql("SELECT * FROM threads");
  expect(thread).toEqual({
    thread_id: "t",
    protocol: "cross-model",
    question: "Which colour?",
    action: "Paint it.",
    risk_tier: "T3",
    run_id: "run-1",
    convened_at: record.convenedAt,
    closed_at: record.closedAt,
    status: record.status,
    rounds: 2,
    convergence: "majority",
    decision: "Red",
    confidence: record.confidence,
    confidence_level: null,
    gate: record.gate.action,
    gate_reasons: JSON.stringify(record.gate.reasons),
    notes: JSON.stringify(record.notes),
    dissenters: '["cedar"]',
    dissent: 1,
    skip_reason: null,
    awaiting_ruling: 0,
    clearance: "go",
    cleared_decision: "Green",
    ruling: "override",
    ruling_reason: "I checked.",
    ruled_by: "principal",
    ruled_at: record.ruling.at,
    outcome: "Blue",
    correct: 0,
    input_tokens: 7,
    output_tokens: 3,
    thinking_tokens: null,
    unknown_turns: 5,
    cost_usd: 0.25,
    cost_partial: 1,
    rules: 2,
    convened_by: null,
    relayed: 0,
    asked_again: null,
    rule_by: null,
    expires_at: record.expiresAt,
    redeemed_by: null,
    redeemed_at: null,
    halted: null,
    metadata: '{"ticket":7}',
    origin: null,
    parent: null,
    erased: 0,
    events: 11,
  });
  const values = async (statement) => (await sql(statement)).map(Object.values);
  expect(await values("SELECT member, model, dissented, skip_reason FROM members")).toEqual([
    ["ash", "m-1", 0, null],
    ["birch", "m-2", 0, null],
    ["cedar", null, 1, null],
    ["elder", null, 0, "timeout"],
  ]);
  expect(await values("SELECT key, value FROM tags")).toEqual([
    ["team", "a.b"],
    ["x.y", "1"],
  ]);
  expect(
    await values("SELECT member, round, answer, position, rationale, input_tokens FROM turns ORDER BY seq"),
  ).toEqual([
    ["ash", 1, "Red", 0, "Why Red.", null],
    ["birch", 1, "Red", 0, "Why Red.", 7],
    ["cedar", 1, "Blue", 1, "Why Blue.", null],
    ["ash", 2, "Red", 0, "Why Red.", null],
    ["birch", 2, "Red", 0, "Still.", null],
    ["cedar", 2, "Blue", 1, "Why Blue.", null],
    ["chair", 2, "Red", 0, null, null],
  ]);

  await orderErasure(ledger, "t");
  expect(await sql("SELECT * FROM threads")).toEqual([
    {
      ...thread,
      question: null,
      action: null,
      decision: null,
      cleared_decision: null,
      ruling_reason: null,
      outcome: null,
      metadata: null,
      clearance: "no-go",
      expires_at: null,
      erased: 1,
      events: 12,
    },
  ]);
  expect(await values("SELECT count(*), count(answer), count(rationale), count(position) FROM turns")).toEqual([
    [7, 0, 0, 7],
  ]);
});

test("nothing can be written, attached or read outside the projections", async () => {
  const ledger = await fileLedger();
  await ledger.play(...wholeCouncil());
  const sql = sqlOn(ledger);
  await sql("SELECT 1");
  const folder = dirname(ledger.store);
  const files = readdirSync(folder);
  for (const statement of [
    "",
    "-- nothing",
    "DELETE FROM threads",
    "DROP VIEW threads",
    "CREATE TEMP TABLE x (y)",
    "BEGIN",
    "ANALYZE",
    "VACUUM",
    `VACUUM INTO '${join(folder, "copy.db")}'`,
    `/* SELECT */ VACUUM INTO '${join(folder, "copy.db")}'`,
    `ATTACH '${join(folder, "new.db")}' AS other`,
    `SELECT 1; ATTACH '${ledger.store}' AS other`,
    "SELECT 1; SELECT 2",
    "SELECT 1\0; DELETE FROM threads",
    "PRAGMA journal_mode = DELETE",
    "PRAGMA wal_checkpoint",
    "EXPLAIN SELECT 1",
    "WITH x AS (SELECT 1) DELETE FROM threads RETURNING *",
    "WITH x AS (SELECT 1) INSERT INTO thread_rows (thread_id) VALUES ('x') RETURNING *",
    "SELECT * FROM events",
    "SELECT * FROM texts",
    "SELECT * FROM registers",
    "SELECT * FROM thread_rows",
    "SELECT * FROM main.progress",
    "SELECT * FROM search_data",
    "SELECT count(*) FROM sqlite_schema",
    "SELECT (SELECT sql FROM sqlite_master)",
    "SELECT * FROM dbstat",
    "SELECT * FROM pragma_database_list",
    "SELECT * FROM pragma_optimize(-1)",
    "SELECT load_extension('none')",
    "SELECT writefile('x', 'y')",
    "SELECT ?",
  ])
    await expect(sql(statement), statement).rejects.toMatchObject({ code: "INVALID_INPUT" });
  expect(readdirSync(folder)).toEqual(files);
  expect(await checkViews(ledger.engine)).toEqual([]);
  expect(await sql("SELECT count(*) AS n FROM threads")).toEqual([{ n: 1 }]);
});

test("ordinary SQL works: comments, a semicolon, WITH, windows, JSON and parameters", async () => {
  const sql = sqlOn(await given(convene(), ...proposals(["Red", "Blue", "Red"])));
  expect(await sql("-- why\n/* not; DELETE */ select 'a;b' AS x; -- done")).toEqual([{ x: "a;b" }]);
  expect(
    await sql(
      "WITH r AS (SELECT member, rank() OVER (ORDER BY answer) AS n FROM turns) SELECT member FROM r WHERE n = 1",
    ),
  ).toEqual([{ member: "birch" }]);
  expect(await sql("SELECT value FROM json_each('[1]') UNION ALL VALUES (2)")).toEqual([{ value: 1 }, { value: 2 }]);
  expect(await sql("SELECT member FROM turns WHERE answer = ? AND seq > ?", ["Red", 1])).toEqual([{ member: "cedar" }]);
});

test("no value is lost to a repeated name or to rounding", async () => {
  const sql = sqlOn(await given());
  expect(await sql("SELECT 1 AS a, 2 AS a, 3 AS a_2, 9007199254740993 AS big, x'00ff' AS bytes")).toEqual([
    { a: 1, a_3: 2, a_2: 3, big: 9007199254740993n, bytes: "00ff" },
  ]);
});

test("a mistake is answered with what there is", async () => {
  const sql = sqlOn(await given());
  await expect(sql("SELECT * FROM votes")).rejects.toThrow("The tables are threads, turns, members, tags.");
  await expect(sql("SELECT threadId FROM tags")).rejects.toThrow("tags has thread_id, key, value.");
  await expect(sql("SELECT json('{')")).rejects.toMatchObject({ code: "INVALID_INPUT" });
  await expect(sql(`SELECT '${"x".repeat(100_000)}'`)).rejects.toMatchObject({ code: "TOO_LARGE" });
});

test("an endless result streams from one snapshot, while the same ledger goes on being written and queried", async () => {
  const ledger = await fileLedger();
  await ledger.play(convene());
  const endless =
    "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) SELECT (SELECT count(*) FROM threads WHERE i) FROM n";
  const batches = querySql(ledger.engine, endless, []);
  expect((await batches.next()).value.rows[0]).toEqual([1]);
  await sendAll(ledger, exampleCommands());
  expect(await sqlOn(ledger)("SELECT count(*) AS n FROM threads")).toEqual([{ n: 5 }]);
  expect((await batches.next()).value.rows[0]).toEqual([1]);
  await batches.return();
});

test("any jumble of SQL is accepted or refused, and never crashes the check", async () => {
  const piece = fc.constantFrom(
    ..."SELECT WITH VALUES FROM threads turns DELETE PRAGMA AS x 1 * ( ) , ; ' \" /* */ -- \n ? :a \0 é".split(" "),
  );
  await fc.assert(
    fc.property(fc.constantFrom("", "SELECT "), fc.array(piece, { maxLength: 12 }), (start, pieces) => {
      try {
        checkStatement(start + pieces.join(" "), []);
      } catch (error) {
        expect(error.code).toBe("INVALID_INPUT");
      }
    }),
    { seed: 5, numRuns: 1000 },
  );
  expect(() => checkStatement("/**/ --\n".repeat(12_000), [])).toThrow("Only one statement");
});
