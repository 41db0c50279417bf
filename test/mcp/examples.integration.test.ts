import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { votesOn } from "../http/support.js";
import { finished, testCli } from "../support/cli.js";
import { inThread } from "../support/commands.js";
import { root } from "../support/files.js";
import { testAgent } from "./support.js";

const example = (name) => join(root, "examples", name);
const orchestrate = (cli, ...plan) =>
  finished(spawn(process.execPath, [example("orchestrator/orchestrate.mjs"), ...plan], { cwd: cli.dir, env: cli.env }));

test("the orchestrator's later waves build on the draft that its consult revised", async () => {
  const cli = testCli();
  const { status, stdout } = await orchestrate(cli);
  const record = await cli.record("sync-launch.consult");
  expect([status, record.runId, record.applied]).toEqual([0, "sync-launch", ["seo/1/fix-1", "eeat/1/fix-1"]]);
  expect(stdout).toContain(`Wave 3\n  Publish: ${record.artifact}`);
  expect(stdout).not.toContain("fastest ever");
  expect(await orchestrate(cli)).toMatchObject({ status: 3, stdout: expect.stringMatching(/ALREADY REDEEMED.*\n$/) });
});

test("at tier T3 the orchestrator stops after the consult, and goes on once a person has ruled", async () => {
  const cli = testCli();
  const plan = join(cli.dir, "plan.json");
  writeFileSync(plan, readFileSync(example("orchestrator/plan.json"), "utf8").replace('"T2"', '"T3"'));
  const stopped = await orchestrate(cli, plan);
  expect([stopped.status, stopped.stdout.includes("Wave 2")]).toEqual([3, false]);
  await cli.run(["rule", "sync-launch.consult", "approve", "--reason", "Read it."]);
  expect(await orchestrate(cli, plan)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Publish: File sync"),
  });
});

test("every call in the skill is accepted", async () => {
  const agent = await testAgent();
  const calls = [...readFileSync(example("skill/SKILL.md"), "utf8").matchAll(/```json\s+(.*?)```/gs)].map(([, json]) =>
    JSON.parse(json),
  );
  expect(calls).toHaveLength(5);
  const { threadId, data } = calls.at(-1);
  await (await agent.ledger()).play(...inThread(threadId, votesOn(data.action)));
  for (const input of calls) expect((await agent.call(input.type ? "send" : "next", input)).error).toBeUndefined();
});
