import { execSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { queryMethods } from "../../src/handlers/queries/library.js";
import { tables } from "../../src/projections/tables.js";
import { bin, testCli } from "../support/cli.js";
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
      ["seat-lost", 1],
      ["weak-majority", 1],
    ],
    [["wrong", "Red", "Blue", 0.9, '["cedar"]']],
    [["swayed", "cedar", "Blue", "Red", 2]],
    [["short", "cedar", "timeout", "adopt-flagged"]],
    [["routine", "routine", null, "Rename it?"]],
    [
      ["data", 1, 30, 15, null, 3],
      ["web", 2, null, null, null, 12],
    ],
  ]);
});

test("from a runId, two commands tell why an action went ahead, who dissented and who approved it", async () => {
  const cli = testCli();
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

test("every column of the projections is documented", () => {
  for (const [name, columns] of Object.entries(tables)) {
    const [table] = manual.split(`### ${name}\n\n`)[1].split("\n\n");
    const documented = table.split("\n").flatMap((row) => row.split("|")[1].match(/(?<=`)\w+(?=`)/g) ?? []);
    expect(documented.toSorted()).toEqual(columns.toSorted());
  }
});

test("every command on the page runs, and finds something", async () => {
  const cli = testCli();
  await cli.send(...exampleCommands());
  for (const line of blocks("sh").join("").trim().split("\n")) {
    const output = execSync(line.replace("council", `"${process.execPath}" "${bin}"`), {
      cwd: cli.dir,
      env: cli.env,
      stdio: "pipe",
    });
    const [, file] = line.split(" > ");
    expect(file ? statSync(join(cli.dir, file)).size : output.length, line).toBeGreaterThan(40);
  }
});
