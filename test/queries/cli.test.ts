import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { finished, quickCli } from "../support/cli.js";
import { convene, propose } from "../support/commands.js";

test("sql prints a table, CSV or JSON, and members' text stays text in each", async () => {
  const cli = quickCli();
  await cli.send(
    convene(),
    propose("ash", "Red", { rationale: "=1\n\u001b[2J" }),
    propose("birch", "Blue", { rationale: "成本" }),
  );
  const statement = 'SELECT rationale, -seq AS "1", 9007199254740993 AS big, stage FROM turns';
  const [table, csv, json] = await Promise.all(
    [[], ["--csv"], ["--json"]].map((flags) => cli.run(["sql", statement, ...flags])),
  );
  expect(table).toMatchObject({ status: 0, stderr: "2 rows.\n" });
  expect(table.stdout.split("\n")).toEqual([
    "rationale      1               big  stage",
    "=1 \\u001b[2J  -1  9007199254740993",
    "成本          -2  9007199254740993",
    "",
  ]);
  expect(csv.stdout).toBe(
    'rationale,1,big,stage\n"\'=1\n\u001b[2J",-1,9007199254740993,\n"成本",-2,9007199254740993,\n',
  );
  expect(json.stdout.split("\n")[1]).toBe('{"rationale":"成本","1":-2,"big":9007199254740993,"stage":null}');
});

test("a refusal prints nothing but the error, with the right exit status", async () => {
  const cli = quickCli();
  await cli.send(convene());
  const cases = [
    [["sql", "DELETE FROM threads"], 1, "INVALID_INPUT"],
    [["sql", "SELECT 1", "--csv"], 2, "INVALID_USAGE"],
    [["export"], 2, "INVALID_USAGE"],
    [["export", "--format", "csv", "none"], 1, "THREAD_NOT_FOUND"],
    [["export", "--format", "prov", "--since", "never"], 2, "INVALID_USAGE"],
  ];
  for (const [args, status, code] of cases) {
    const result = await cli.run([...args, "--json"]);
    expect([result.status, JSON.parse(result.stdout).error.code]).toEqual([status, code]);
  }
});

test("no query creates a store", async () => {
  const cli = quickCli();
  for (const args of [["list"], ["sql", "SELECT 1"], ["export", "--format", "csv"], ["rebuild"]])
    expect(await cli.run(args)).toMatchObject({ status: 1, stdout: "" });
  expect(readdirSync(cli.dir)).toEqual([]);
});

test("an endless result ends quietly once its reader has seen enough", async () => {
  const cli = quickCli();
  await cli.send(convene());
  const child = cli.start(["sql", "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"]);
  const ended = finished(child);
  await once(child.stdout, "data");
  child.stdout.destroy();
  expect(await ended).toMatchObject({ status: 0, stderr: "" });
});
