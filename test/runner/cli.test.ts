import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { bin, finished } from "../support/cli.js";
import { published } from "../support/published.js";
import { runnerCli } from "./support.js";

const RUN = ["run", "Shard?", "--members", "ash,birch,cedar", "--options", "now,later", "--thread", "t"];

test("piped, it reports each round in plain lines and ends with the record", async () => {
  const { cli } = await runnerCli((call) => call.model === "cedar-1" && { choice: 1 });
  const { status, stdout, stderr } = await cli.run([...RUN, "--record-dissent", "--token-budget", "90000"]);
  expect(status).toBe(0);
  expect(stderr).toContain("At most 2 rounds, 90,000 tokens, 8 calls at once.");
  expect(stderr).toContain("Members: ash (ash-1), birch (birch-1), cedar (cedar-1).");
  expect(stderr).toContain(
    'Round 1, proposal: 3 of 3 answered. "now": ash, birch. "later": cedar. So far 3,900 tokens. Next: critique by ash, birch, cedar.',
  );
  expect(stdout).toBe((await cli.run(["show", "t"])).stdout);
  expect(stdout + stderr).not.toContain("\x1b");
});

test("exits with 3 while a ruling is awaited, and with 4 for no-go", async () => {
  const { cli } = await runnerCli(() => ({ status: 401, body: { error: { message: "\x1b[2Jgone\nDecision: go" } } }));
  const refused = await cli.run(RUN, "");
  expect(refused.status).toBe(4);
  expect(refused.stderr).toContain("\\u001b[2Jgone\\u000aDecision");

  const other = await runnerCli();
  const { status, stdout } = await other.cli.run([
    ...RUN,
    "--risk-tier",
    "T3",
    "--tag",
    "a=b",
    "--run-id",
    "r1",
    "--json",
  ]);
  expect(status).toBe(3);
  expect(published("record", JSON.parse(stdout))).toMatchObject({
    awaitingRuling: true,
    tags: { a: "b" },
    runId: "r1",
  });
});

test("with --chair me it prints the chair's task and stops", async () => {
  const { cli, mock } = await runnerCli();
  const { status, stdout } = await cli.run([...RUN, "--chair", "me", "--json"]);
  expect([status, JSON.parse(stdout)]).toEqual([3, await cli.json("next", "t")]);
  await cli.send({ type: "synthesize", data: { majorityRationale: "Mine." } });
  expect(await cli.json("resume", "t")).toMatchObject({ majorityRationale: "Mine.", clearance: "go" });
  expect(mock.calls).toHaveLength(6);
});

test("runs advisors and specialists from flags, and any payload from a file", async () => {
  const { cli, write, mock } = await runnerCli(undefined, { chair: "head" });
  write("a.md", "Alpha\r\n");
  write("b.md", "\ufeffBeta");
  write("brief.json", JSON.stringify({ question: "From a file?", modelBindings: ["ash", "birch"], maxRounds: 3 }));
  const advisors = [
    "--advisors",
    "x=ash,birch",
    "--max-passes",
    "3",
    "--scope",
    "Queues",
    "--non-goals",
    "Cost, for now",
  ];
  const advised = await cli.json(
    "run",
    "Adopt?",
    "--protocol",
    "advisor",
    ...advisors,
    "--context",
    "a.md",
    "--context",
    "b.md",
  );
  expect(advised).toMatchObject({
    rounds: 3,
    nonGoals: ["Cost, for now"],
    context: "==> a.md <==\nAlpha\n\n\n==> b.md <==\nBeta",
  });
  expect(
    mock.calls
      .slice(0, 2)
      .map(({ model }) => model)
      .sort(),
  ).toEqual(["ash-1", "birch-1"]);
  const reviewed = await cli.json(
    "run",
    "Post",
    "--protocol",
    "specialist",
    "--draft",
    "b.md",
    "--task-type",
    "content",
  );
  expect(reviewed).toMatchObject({ question: "Post", artifact: "A better text." });
  expect(await cli.json("run", "--brief", "brief.json", "--max-rounds", "1")).toMatchObject({
    question: "From a file?",
    rounds: 1,
  });
});

test("exits with 0 only while the members' yes to this very action stands", async () => {
  const { cli, mock, write } = await runnerCli((call) => ({ choice: call.text.includes('"drop"') ? 1 : 0 }));
  write("plan.md", "Step one.\r\nStep two.\r\n");
  const gate = (tool, ...more) =>
    cli.run([
      "run",
      "Safe?",
      "--members",
      "ash,birch",
      "--options",
      "merge,wait",
      "--proceed-on",
      "merge",
      "--file",
      "plan.md",
      "--action",
      JSON.stringify({ tool }),
      ...more,
    ]);
  const [dry, refused, cleared] = await Promise.all([
    gate("merge", "--dry-run"),
    gate("drop"),
    gate("merge", "--thread", "t", "--valid-for", "600"),
  ]);
  expect([dry.status, refused.status, cleared.status]).toEqual([3, 4, 0]);
  expect(refused.stdout.split("\n").find((line) => line.startsWith("  "))).toContain("may not go ahead");
  expect(mock.calls).toHaveLength(8);
  expect(mock.calls[0].text).toContain('name="plan.md">\n1| Step one.\n2| Step two.\n');
  expect(await cli.send({ type: "redeem", data: { action: { tool: "merge" } } })).toMatchObject([{ ok: true }]);
  expect((await cli.run(["resume", "t"])).status).toBe(4);
});

test.each([
  [["run", "Q", "--members", "ash,birch", "--action", '{"tool": drop}'], 1, /--action is not valid JSON/],
  [["run", "Q", "--members", "ash,birch", "--max-cost", "1"], 1, /price of ash-1, birch-1 is unknown/],
  [["run"], 2, /Give a question/],
  [["run", "Q", "--protocol", "advisor", "--options", "a,b"], 2, /--options is for cross-model councils/],
  [["run", "Q", "--members", "ash,openai/gpt-5"], 1, /OPENAI_API_KEY.*council demo/],
  [["run", "Q", "--members", "ash,birch", "--context", "none.md"], 1, /Cannot read none.md/],
  [["resume", "t"], 1, /THREAD_NOT_FOUND/],
])("%j is refused, and leaves nothing behind", async (args, status, message) => {
  const { cli, mock } = await runnerCli();
  expect(await cli.run(args)).toMatchObject({ status, stdout: "", stderr: expect.stringMatching(message) });
  expect([existsSync(cli.store), mock.calls]).toEqual([false, []]);
});

test("run leaves a pipe to the script around it, and says that the members do not see it", async () => {
  const { cli } = await runnerCli();
  const script = 'echo kept | { "$0" "$1" run Q --members ash,birch --dry-run; cat; }';
  const output = await finished(spawn("sh", ["-c", script, process.execPath, bin], { cwd: cli.dir, env: cli.env }));
  expect(output).toMatchObject({
    stdout: expect.stringMatching(/kept\n$/),
    stderr: expect.stringContaining("--file -"),
  });
});
