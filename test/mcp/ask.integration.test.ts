import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { mockProvider } from "../runner/support.js";
import { testCli } from "../support/cli.js";
import { scratch } from "../support/files.js";
import { configure, stdioAgent } from "./support.js";

async function project(behave = undefined, cli = testCli()) {
  const mock = await mockProvider(behave);
  const model = (name) => [
    name,
    { provider: "openai-compatible", baseURL: mock.url, model: name, price: { input: 1, output: 1 } },
  ];
  configure(cli, { models: Object.fromEntries(["ash", "birch", "cedar"].map(model)), members: ["ash", "birch"] });
  const files = {
    "src/query.js": "db.run('SELECT ' + name);\r\n",
    "src/logo.png": "\0PNG",
    "src/local.secret": "hunter2",
    ".env": "KEY=hunter2",
    ".gitignore": "*.secret\n",
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cli.dir, name)), { recursive: true });
    writeFileSync(join(cli.dir, name), text);
  }
  return { ...(await stdioAgent(cli)), mock };
}

test("an agent asks about a folder, and follows up with the same members", async () => {
  const agent = await project();
  const first = await agent.call("ask", { question: "Is it safe?", paths: ["src"], members: ["birch", "cedar"] });
  const { answer, onlyHere, errors, cost } = await agent.cli.record(first.threadId);
  expect(first).toMatchObject({
    ending: "closed",
    answer,
    onlyHere,
    errors,
    cost,
    files: ["src/query.js"],
    cautions: [],
  });
  expect([answer.length > 0, cost.usd > 0, first.leftOut]).toEqual([
    true,
    true,
    ["src/logo.png: it is not UTF-8 text"],
  ]);
  expect(agent.mock.calls[0].text).toContain("db.run('SELECT ' + name);");

  const before = agent.mock.calls.length;
  await agent.call("ask", { question: "And the fix?", follows: first.threadId, quick: true });
  const later = agent.mock.calls.slice(before);
  expect(later.map(({ model }) => model).sort()).toEqual(["birch", "birch", "cedar"]);
  expect(later[0].text).toMatch(/Is it safe\?/);
});

test("it reads nothing outside the folder, ignored, secret or of the ledger, and then calls no model", async () => {
  const agent = await project();
  await agent.call("ask", { question: "Anything?", paths: ["."], quick: true });
  expect(JSON.stringify(agent.mock.calls)).not.toMatch(/hunter2|PRIVATE/);
  const outside = join(scratch(), "notes.txt");
  writeFileSync(outside, "hunter2");
  symlinkSync(outside, join(agent.cli.dir, "link.txt"));
  const before = agent.mock.calls.length;
  for (const path of [outside, "..", "link.txt", "src/local.secret", ".env", "ledger.db"])
    expect((await agent.call("ask", { question: "What?", paths: [path] })).error.code, path).toBe("FORBIDDEN");
  for (const path of ["src/logo.png", "missing.txt", "-"])
    expect((await agent.call("ask", { question: "What?", paths: [path] })).error.code, path).toBe("INVALID_INPUT");
  expect(agent.mock.calls).toHaveLength(before);
});

test("a server that was started in the home folder reads no files", async () => {
  const cli = testCli();
  cli.env.HOME = cli.dir;
  const { error } = await (await project(undefined, cli)).call("ask", { question: "What?", paths: ["src"] });
  expect(error.message).toContain("no project's folder");
});

test("a slow ask is waited for again, a lost seat is said, and a long answer is read in parts", async () => {
  let release = () => {};
  const held = new Promise((resolve) => (release = resolve));
  const long = "Long answer. ".repeat(4000).trim();
  const agent = await project(({ model }) =>
    held.then(() => (model === "birch" ? { status: 401, body: {} } : { text: long })),
  );
  const { ending, threadId } = await agent.call("ask", { question: "Why?", waitSeconds: 0 });
  release();
  expect([ending, await agent.call("ask", { threadId })]).toMatchObject([
    "running",
    { ok: true, cautions: { 0: expect.stringContaining("Lost: birch") }, omitted: ["answer"] },
  ]);
  expect((await agent.call("show", { threadId, field: "answer" })).characters).toBe(long.length);
});
