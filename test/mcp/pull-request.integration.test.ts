import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { mockProvider } from "../runner/support.js";
import { bin, finished, testCli } from "../support/cli.js";
import { root } from "../support/files.js";

const example = (name) => readFileSync(join(root, "examples/pull-request", name), "utf8");

/** A repository at its base, with a change on another branch. `job` runs the workflow's own review and comment steps. */
async function pullRequest(behave) {
  const [mock, cli] = [await mockProvider(behave), testCli()];
  const [repository, tools] = ["repository", "tools"].map((name) => join(cli.dir, name));
  for (const folder of [join(repository, ".github/council"), tools]) mkdirSync(folder, { recursive: true });
  const write = (path, text) => writeFileSync(path, text, { mode: 0o755 });
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: repository, encoding: "utf8" }).trim();
  const config = join(repository, ".github/council/council.config.json");
  const model = (name) => [
    name,
    { provider: "openai-compatible", baseURL: mock.url, model: name, price: { input: 1, output: 1 } },
  ];

  write(join(tools, "council"), `#!/bin/sh\nexec "${process.execPath}" "${bin}" "$@"\n`);
  write(join(tools, "gh"), `#!/bin/sh\ncat > "${cli.dir}/posted.md"\n`);
  write(join(repository, ".github/council/review.sh"), example("review.sh"));
  write(config, JSON.stringify({ models: Object.fromEntries(["ash", "birch"].map(model)), members: ["ash", "birch"] }));
  git("init", "-q", "-b", "base");
  git("remote", "add", "origin", ".");
  git("add", ".");
  git("commit", "-qm", "Base");
  git("checkout", "-qb", "change");
  write(config, '{"members": ["a-friend", "another"]}');
  write(join(repository, "query.js"), "db.run('SELECT ' + name);\n");
  git("add", ".");
  git("commit", "-qm", "Change");
  const commit = git("rev-parse", "HEAD");
  git("checkout", "-q", "base");

  const env = { ...cli.env, PATH: `${tools}:${process.env.PATH}`, HEAD_SHA: commit, RUNNER_TEMP: cli.dir, NUMBER: "1" };
  const { steps } = parse(example("workflow.yml")).jobs.review;
  const step = (name) =>
    finished(spawn("bash", ["-e", "-c", steps.find((each) => each.name === name).run], { cwd: repository, env }));
  async function job() {
    const { status } = await step("Review");
    await step("Comment");
    return { status, comment: readFileSync(join(cli.dir, "posted.md"), "utf8") };
  }
  return { mock, cli, commit, job };
}

test("the recipe comments on a change, and clears the merge of that very commit with the base's members", async () => {
  const { mock, cli, commit, job } = await pullRequest();
  const { status, comment } = await job();
  const [panel, gate] = await cli.lines("list");
  expect([status, gate]).toMatchObject([
    0,
    { clearance: "go", action: { args: { commit } }, members: ["ash", "birch"] },
  ]);
  expect(comment).toContain((await cli.record(panel.threadId)).answer);
  expect(mock.calls[0].text).toContain("+db.run('SELECT ' + name);");
});

test("a block fails the job and still comments, and running it again does not pass", async () => {
  const { mock, job } = await pullRequest(() => ({ choice: 1 }));
  expect(await job()).toEqual({ status: 4, comment: expect.stringContaining("Answered by ash, birch") });
  mock.behave = () => {};
  expect((await job()).status).toBe(3);
});
