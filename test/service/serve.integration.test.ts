import { spawn, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DROP, nextText, startServe, tokens, tokenVariables } from "../http/support.js";
import { stdioAgent } from "../mcp/support.js";
import { mockProvider } from "../runner/support.js";
import { finished, testCli } from "../support/cli.js";
import { rule } from "../support/commands.js";
import { parseLines, root } from "../support/files.js";
import { toRun } from "./support.js";

const FILE = "council.config.json";

async function configured(environment, more = {}, behave = undefined) {
  const cli = testCli(environment);
  const { url } = await mockProvider(behave);
  const members = ["ash", "birch"];
  const model = (name) => [name, { provider: "openai-compatible", baseURL: url, model: name }];
  const config = { models: Object.fromEntries(members.map(model)), members, ...more };
  writeFileSync(join(cli.dir, FILE), JSON.stringify(config));
  return { cli, serve: (...args) => startServe(cli, "--config", FILE, ...args) };
}

function python({ url }) {
  const env = { ...process.env, COUNCIL_URL: url, COUNCIL_TOKEN: tokens.planner, no_proxy: "127.0.0.1" };
  const child = spawn("python3", [join(root, "examples/gate.py")], { env });
  onTestFinished(() => void child.kill("SIGKILL"));
  return { ended: finished(child), threadId: nextText(child.stderr).then((line) => /threads\/(\S+)/.exec(line)?.[1]) };
}

test.each([
  [{}, [], true],
  [{}, ["--no-run"], false],
  [tokenVariables, [], false],
  [tokenVariables, ["--run"], true],
])("with the tokens %j and the options %j, whether serve runs councils is %s", async (environment, args, runs) => {
  const api = await (await configured(environment)).serve(...args);
  const { body } = await api.post(toRun({ action: DROP }), api.printed.token ?? "planner");
  expect(body.error?.code).toBe(runs ? undefined : "CANNOT_RUN");
});

test("the Python example acts on a yes, and the server logs as JSON", async () => {
  const { cli, serve } = await configured(tokenVariables);
  const api = await serve("--run");
  const served = finished(api.child);
  const { ended, threadId } = python(api);
  expect(await ended).toMatchObject({ status: 0, stdout: "Dropping legacy_orders.\n" });
  expect((await cli.record(await threadId)).redeemed.by).toBe("bot");
  api.child.kill();
  expect(parseLines((await served).stderr)).toEqual([
    { t: expect.any(String), level: "info", message: expect.stringContaining("clearance go") },
  ]);
});

test("the Python example does not act on a no", async () => {
  const api = await (await configured(tokenVariables, {}, () => ({ choice: 1 }))).serve("--run");
  expect(await python(api).ended).toMatchObject({ status: 3, stdout: expect.stringMatching(/^Keeping the table/) });
});

test("the Python example waits for a person, across a server that is killed", async () => {
  const { serve } = await configured(tokenVariables, { actions: { "db.drop": { minTier: "T3" } } });
  const first = await serve("--run");
  const planner = python(first);
  const threadId = await planner.threadId;
  first.child.kill("SIGKILL");
  await finished(first.child);
  const second = await serve("--run", "--port", new URL(first.url).port);
  await expect
    .poll(async () => (await second.post({ ...rule("approve"), threadId })).status, { timeout: 60_000 })
    .toBe(200);
  expect((await planner.ended).status).toBe(0);
});

test.each([
  [0, "Go ahead."],
  [1, "NOT_CLEARED"],
])("the manual's three calls, where the members choose option %i, end in %s", async (choice, ending) => {
  const api = await (await configured(tokenVariables, {}, () => ({ choice }))).serve("--run");
  const page = readFileSync(join(root, "docs/reference/http.md"), "utf8");
  const script = /```sh\n(api\(\).*?)```/s.exec(page)[1].replace("http://127.0.0.1:7878", api.url);
  const env = { ...process.env, COUNCIL_PLANNER_TOKEN: tokens.planner, no_proxy: "127.0.0.1" };
  const { stdout, status } = await finished(spawn("bash", ["-c", script], { env }));
  expect([stdout, status === 0]).toEqual([expect.stringContaining(ending), choice === 0]);
});

test("promtool finds no fault in the metrics", async (context) => {
  context.skip(spawnSync("promtool", ["--version"]).status !== 0, "needs promtool");
  const api = await (await configured(tokenVariables)).serve("--run");
  await api.post(toRun());
  await api.get("/v1/threads/t?wait=60");
  const input = await (await api.request("/metrics", "auditor")).text();
  expect(input).toContain("council_model_call_duration_seconds_bucket");
  const checked = spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" });
  expect(checked).toMatchObject({ status: 0, stderr: "" });
});

test("the command line and MCP convene for a server to run, and are refused where there is none", async () => {
  const { cli, serve } = await configured(tokenVariables);
  const agent = await stdioAgent(cli);
  const convene = async () => [
    JSON.parse((await cli.run(["send", "--json", "--config", FILE], JSON.stringify(toRun()))).stdout).error?.code,
    (await agent.send(toRun({}, "u"))).error?.code,
  ];
  expect(await convene()).toEqual(["CANNOT_RUN", "CANNOT_RUN"]);
  const api = await serve("--run");
  expect(await convene()).toEqual([undefined, undefined]);
  for (const id of ["t", "u"]) expect((await api.get(`/v1/threads/${id}?wait=60`)).body.clearance).toBe("go");
});
