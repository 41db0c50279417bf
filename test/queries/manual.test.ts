import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { queryMethods } from "../../src/handlers/queries/library.js";
import { tables } from "../../src/projections/tables.js";
import { quickCli } from "../support/cli.js";
import {
  convene,
  critiques,
  inThread,
  proposals,
  resolve,
  rule,
  skipCouncil,
  skipMember,
  synthesize,
  wholeCouncil,
} from "../support/commands.js";
import { root } from "../support/files.js";
import { given } from "../support/ledger.js";
import { exampleCommands } from "./support.js";

const manual = readFileSync(join(root, "docs/reference/queries.md"), "utf8");
const blocks = (language) =>
  [...manual.matchAll(new RegExp(`\`\`\`${language}\\n([^\`]+)\`\`\``, "g"))].map(([, code]) => code);
const outvoted = (brief) => wholeCouncil(["Red", "Red", "Blue"], brief);
const inRun = (runId, [first, ...rest]) => [{ ...first, runId }, ...rest];

test("the ten audit questions get the right answers", async () => {
  const ledger = await given(
    ...inThread("unruled", inRun("demo-cleanup", outvoted({ riskTier: "T3", tags: { team: "web" } }))),
    ...inThread(
      "approved",
      inRun("demo-cleanup", [
        ...outvoted({ riskTier: "T3", action: "Paint.", proceedOn: ["Red"] }),
        { ...rule("approve"), actor: "ada" },
      ]),
    ),
    ...inThread("overridden", [
      ...outvoted({ riskTier: "T4" }),
      rule("override", { decision: "Blue" }),
      resolve({ answer: "Blue" }),
    ]),
    ...inThread("unanimous", wholeCouncil(undefined, { riskTier: "T3", tags: { team: "web" } })),
    ...inThread("wrong", [...outvoted({ riskTier: "T1" }), resolve({ answer: "Blue" })]),
    ...inThread("swayed", [
      convene({ tags: { team: "data" } }),
      ...proposals(["Red", "Red", "Blue"]).map((turn) => ({ ...turn, tokens: { input: 10, output: 5 } })),
      ...critiques(["Red", "Red", "Red"], { confidence: 0.9 }),
      synthesize(),
      resolve({ answer: "Red" }),
    ]),
    ...inThread("short", [
      convene(),
      ...proposals(["Red", "Red"]),
      skipMember("cedar"),
      ...critiques(["Red", "Red"]),
      synthesize(),
    ]),
    { ...skipCouncil("routine", { question: "Rename it?" }), threadId: "routine" },
  );
  const answers = [];
  for (const question of blocks("sql"))
    answers.push((await queryMethods(ledger.engine).sql(question)).map(Object.values));
  const closed = async (threadId) => (await ledger.record(threadId)).closedAt;
  expect(answers).toEqual([
    [["unruled", "Red", '["cedar"]', "pending"]],
    [
      ["unruled", "T3", "adopt-flagged", await closed("unruled")],
      ["unanimous", "T3", "adopt", await closed("unanimous")],
    ],
    [["overridden", "Red", "override", "Blue", "principal", "I checked."]],
    [["approved", "Paint.", "Red", "adopt-flagged", '["weak-majority"]', '["cedar"]', "ada"]],
    [
      ["weak-majority", 2],
      ["seat-lost", 1],
    ],
    [["wrong", "Red", "Blue", 0.9, '["cedar"]']],
    [["swayed", "cedar", "Blue", "Red", 2]],
    [["short", "cedar", "timeout", "adopt-flagged"]],
    [["routine", "routine", null, "Rename it?"]],
    [
      ["data", 1, null, 1, 30, 15],
      ["web", 2, null, 2, null, null],
    ],
  ]);
});

test("from a runId, two commands tell why an action went ahead, who dissented and who approved it", async () => {
  const cli = quickCli();
  const brief = { riskTier: "T3", action: "Paint the shed.", proceedOn: ["Red"] };
  await cli.send(...inThread("other", wholeCouncil()), ...inRun("run-7", outvoted(brief)), {
    ...rule("approve"),
    actor: "ada",
  });
  const listed = await cli.lines("list", "--run", "run-7");
  expect(listed).toMatchObject([{ threadId: "t", clearance: "go", dissenters: ["cedar"] }]);
  const { stdout } = await cli.run(["show", listed[0].threadId]);
  for (const told of ["Paint the shed.", "Why Red.", "Why Blue.", "Approved by ada", "I checked."])
    expect(stdout).toContain(told);
  expect(stdout).toMatch(/(minority|dissent)[\s\S]*cedar/i);
});

test("the page explains only columns that exist", () => {
  const [table] = manual.split("| column | value |")[1].split("\n\n");
  const explained = table.split("\n").flatMap((row) => row.split("|")[1]?.match(/(?<=`)\w+(?=`)/g) ?? []);
  expect(explained.length).toBeGreaterThan(9);
  expect(Object.values(tables).flat()).toEqual(expect.arrayContaining(explained));
});

test("every command on the page runs, and finds something", async () => {
  const cli = quickCli();
  await cli.send(...exampleCommands());
  for (const line of blocks("sh").join("").trim().split("\n")) {
    const [, ...args] = line.split(" > ")[0].match(/"[^"]*"|\S+/g);
    const { status, stdout } = await cli.run(args.map((word) => word.replaceAll('"', "")));
    expect([status, stdout.length > 40], line).toEqual([0, true]);
  }
});
