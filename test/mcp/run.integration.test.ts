import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { testCli } from "../support/cli.js";
import { convene } from "../support/commands.js";
import { readLines, root } from "../support/files.js";
import { published } from "../support/published.js";
import { configure, stdioAgent, until } from "./support.js";

const { data } = convene({ modelBindings: ["ash", "birch"] });

/** A process that has ended may linger as a zombie where nothing reaps orphans. */
function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

async function withModels(more = {}) {
  const cli = testCli();
  const [hold, log] = ["hold", "calls"].map((name) => join(cli.dir, name));
  const model = (name) => [
    name,
    { command: [process.execPath, join(root, "test/mcp/member.mjs"), cli.dir, name], usdPerCall: 0.25 },
  ];
  configure(cli, { models: Object.fromEntries(["ash", "birch", "mute"].map(model)), ...more });
  const calls = () => (existsSync(log) ? readLines(log) : []);
  const release = () => rmSync(hold, { force: true });
  // This runs after the client has closed: no process may be left behind.
  onTestFinished(async () => {
    release();
    await until(() =>
      expect(
        calls()
          .flatMap(({ pid, host }) => [pid, host])
          .filter(isAlive),
      ).toEqual([]),
    );
  });
  return {
    ...(await stdioAgent(cli)),
    calls,
    release,
    hold: () => writeFileSync(hold, ""),
    called: (count) => until(() => expect(calls()).toHaveLength(count)),
  };
}

test("a run reports progress and ends with the record", async () => {
  const agent = await withModels();
  expect((await agent.client.listTools()).tools.at(-1).description).toContain("Configured models: ash, birch, mute.");
  const reports = [];
  const { ending, threadId, record } = await agent.call(
    "run",
    { data, runId: "r1" },
    { onprogress: (report) => reports.push(report) },
  );
  expect([ending, published("record", record)]).toEqual(["closed", await agent.cli.record(threadId)]);
  expect(record).toMatchObject({ clearedDecision: "Red", runId: "r1", cost: { usd: 1, partial: false } });
  expect(reports.map(({ progress }) => progress)).toEqual(reports.map((_, place) => place + 1));
  expect(reports.map(({ message }) => message).join()).toMatch(/ash.*birch/);
  expect(new Set((await agent.cli.log()).map(({ facts }) => `${facts.via} ${facts.role}`))).toEqual(
    new Set(["mcp planner"]),
  );
});

test("the caller keeps the chair, also when a later call does not say so again", async () => {
  const agent = await withModels();
  const first = await agent.call("run", { threadId: "t", data, chair: "me" });
  expect(first).toMatchObject({ ending: "chair", status: "open", tasks: [{ actor: "chair" }] });
  expect(await agent.call("run", { threadId: "t" })).toEqual(first);
  expect(await agent.send({ type: "synthesize", task: first.tasks[0].key, data: {} })).toMatchObject({
    clearance: "go",
  });
  expect([(await agent.call("run", { threadId: "t" })).ending, agent.calls().length]).toEqual(["closed", 4]);
});

test("a run that outlasts the wait goes on, and a later call joins it", async () => {
  const agent = await withModels();
  agent.hold();
  expect(await agent.call("run", { threadId: "t", data, waitSeconds: 0 })).toEqual({
    ok: true,
    ending: "running",
    threadId: "t",
  });
  expect((await agent.call("show", { threadId: "t" })).status).toBe("open");
  expect((await agent.call("run", { threadId: "t", chair: "me" })).error.code).toBe("CANNOT_RUN");
  const joined = agent.call("run", { threadId: "t" });
  agent.release();
  expect([(await joined).ending, agent.calls().length]).toEqual(["closed", 4]);
});

test("a run that cannot start is refused however short the wait, and nothing is called or stored", async () => {
  const agent = await withModels();
  const codeFor = async (more) => (await agent.call("run", { data: { ...data, ...more }, waitSeconds: 0 })).error.code;
  expect([
    await codeFor({ modelBindings: ["ash", "nobody"] }),
    await codeFor({ policy: { adoptAt: 0.1 } }),
    await codeFor({ question: " " }),
  ]).toEqual(["CANNOT_RUN", "FORBIDDEN", "INVALID_COMMAND"]);
  expect([agent.calls(), await agent.cli.log()]).toEqual([[], []]);
});

test("an agent's runs count against its daily cap", async () => {
  const agent = await withModels({ dailyUsd: { mcp: 1.6 } });
  expect(await agent.call("run", { data })).toMatchObject({ ending: "closed", cost: { usd: 1 } });
  expect((await agent.call("run", { data })).error.message).toContain("mcp has spent $1 of its dailyUsd of $1.6");
});

test("a chair that fails is a tool error that names the thread, which stays open", async () => {
  const agent = await withModels();
  expect(await agent.call("run", { threadId: "t", data, chair: "mute" })).toMatchObject({
    ok: false,
    ending: "failed",
    threadId: "t",
    status: "open",
  });
});

test("cancelling ends the calls and leaves the thread open, to be taken up again", async () => {
  const agent = await withModels();
  agent.hold();
  const cancelling = new AbortController();
  const run = agent.call("run", { threadId: "t", data }, { signal: cancelling.signal }).catch(() => "cancelled");
  await agent.called(2);
  cancelling.abort();
  expect(await run).toBe("cancelled");
  await until(() => expect(agent.calls().filter(({ pid }) => isAlive(pid))).toEqual([]));
  await until(async () =>
    expect((await agent.call("show", { threadId: "t" })).stopped).toMatchObject({
      reason: "interrupted",
      remedy: expect.stringContaining("council_run"),
    }),
  );
  agent.release();
  expect((await agent.call("run", { threadId: "t" })).record).toMatchObject({ clearance: "go", skipped: [] });
});

test.each([
  ["closes", (agent) => agent.client.close()],
  ["kills the server", (agent) => process.kill(agent.transport.pid, "SIGKILL")],
])("a run finishes, with no call made twice, after its client %s", async (_, leave) => {
  const agent = await withModels();
  agent.hold();
  const run = agent.call("run", { threadId: "t", data }).catch(() => {});
  await agent.called(2);
  const server = agent.transport.pid;
  await Promise.all([leave(agent), run]);
  await until(() => expect(isAlive(server)).toBe(false));
  agent.release();
  await until(async () => expect(await agent.cli.record()).toMatchObject({ clearance: "go", skipped: [] }));
  expect(agent.calls()).toHaveLength(4);
});

test("if the process that runs councils dies, the call says so and the next one goes on", async () => {
  const agent = await withModels();
  agent.hold();
  const run = agent.call("run", { threadId: "t", data });
  await agent.called(2);
  process.kill(agent.calls()[0].host, "SIGKILL");
  expect(await run).toMatchObject({ threadId: "t", error: { code: "RUN_FAILED" } });
  agent.release();
  expect((await agent.call("run", { threadId: "t" })).ending).toBe("closed");
});
