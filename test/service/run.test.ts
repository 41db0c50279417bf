import { expect, test, vi } from "vitest";
import { createDrafts } from "../../src/service/drafts.js";
import { DROP, inFile, patiently, testServer } from "../http/support.js";
import { never } from "../runner/support.js";
import { propose, redeem, skipCouncil } from "../support/commands.js";
import { runningServer, skipAhead, toRun } from "./support.js";

const OTHER = "other-0123456789abcdef";

test("a planner gates an action in three calls, with the configured members", async () => {
  const api = await runningServer();
  expect((await api.post(toRun({ action: DROP }), "planner")).body).toMatchObject({ ok: true, clearance: "pending" });
  expect(await api.settled()).toMatchObject({
    clearance: "go",
    relayed: false,
    convenedBy: "bot",
    members: [{ id: "ash" }, { id: "birch" }, { id: "cedar" }],
  });
  expect((await api.post({ ...redeem(DROP), threadId: "t" }, "planner")).status).toBe(200);
});

test("a council that cannot be run is refused, and nothing is stored or called", async () => {
  const [api, idle] = [await runningServer(), await testServer()];
  for (const [server, more, message] of [
    [idle, { modelBindings: ["ash", "birch"] }, /Nothing runs councils/],
    [api, { modelBindings: ["ash", "nobody"] }, /nobody/],
    [api, { modelBindings: ["ash", "anthropic/claude-sonnet-4-6"] }, /ANTHROPIC_API_KEY/],
    [api, { chair: "me" }, /chair/],
  ]) {
    const { status, body } = await server.post(toRun(more), "planner");
    expect([status, body.error]).toMatchObject([422, { code: "CANNOT_RUN", message: expect.stringMatching(message) }]);
  }
  expect((await api.post(toRun({ modelBindings: ["ash", "nobody"] }), "auditor")).status).toBe(403);
  expect((await api.post(toRun({ question: " " }))).status).toBe(400);
  expect([await api.ledger.log(), await idle.ledger.log(), api.mock.calls]).toEqual([[], [], []]);
});

test("a server that runs nothing takes a council for one that does", async () => {
  const api = await runningServer(inFile());
  const front = await testServer({ ...api.config, store: api.store });
  expect((await front.get("/v1/models")).body.runs).toBe(false);
  await vi.waitUntil(async () => (await front.post(toRun(), "planner")).status === 200, patiently);
  expect((await api.settled()).clearance).toBe("go");
});

test("commands keep their order behind a convene that is being checked, and nobody else takes a member's turn", async () => {
  const api = await runningServer({ behave: never });
  const first = { ...toRun(), id: "c" };
  const turn = { ...propose("ash", "yes"), threadId: "t" };
  const { body } = await api.post([first, first, turn], "planner");
  expect(body.map((reply) => reply.error?.code ?? reply.duplicate)).toEqual([false, true, "FORBIDDEN"]);
  expect((await api.post(turn, "principal")).status).toBe(403);
});

test("skipping a council stops its calls, and a stream shows the calls under way", async () => {
  const api = await runningServer({ behave: never });
  await api.post(toRun());
  await vi.waitUntil(() => api.mock.active === 3, patiently);
  expect((await api.get("/v1/threads/t/run")).body).toMatchObject({ state: "running", stopped: null });
  const socket = await api.begin("GET /v1/events?thread=t&drafts=true");
  let text = "";
  socket.on("data", (more) => (text += more));
  await vi.waitUntil(() => text.match(/event: seat\n.*"state":"asking"/g)?.length === 3, patiently);
  await api.post({ ...skipCouncil("interrupted"), threadId: "t" });
  await vi.waitUntil(() => api.mock.active === 0, patiently);
  expect(await api.settled()).toMatchObject({ status: "skipped", clearance: "no-go" });
});

test("a draft is sent whole to a latecomer, then piece by piece, and is forgotten when its call ends", () => {
  const drafts = createDrafts();
  const call = { threadId: "t", task: "propose-1-0", actor: "ash", step: "answer", message: "" };
  const write = (text, more = {}) => drafts.report({ ...call, kind: "text", text, ...more });
  function watch(threadId = "t") {
    const [seen, leaving] = [[], new AbortController()];
    drafts.watch(threadId, ({ data }) => seen.push(data.state ?? `${data.from}:${data.text}`), leaving.signal);
    return { seen, leave: () => leaving.abort() };
  }
  drafts.report({ ...call, kind: "seat", state: "asking" });
  write("One ");
  write("two ");
  const [late, gone, other] = [watch(), watch(), watch("u")];
  gone.leave();
  write("three");
  write("Again", { reset: true });
  drafts.report({ ...call, kind: "seat", state: "answered" });
  expect(late.seen).toEqual(["asking", "0:One two ", "8:three", "0:Again", "answered"]);
  expect([gone.seen.length, other.seen, watch().seen]).toEqual([2, [], []]);
});

test("a stopped server says so on the thread, and the next one pays only for what is missing", async () => {
  const api = await runningServer({ ...inFile(), behave: ({ model }) => model === "cedar-1" && never() });
  await api.post(toRun());
  await vi.waitUntil(async () => (await api.ledger.log()).length === 3, patiently);
  await api.stop();
  const reader = await testServer({ store: api.store });
  expect((await reader.get("/v1/threads/t/run")).body.stopped).toMatchObject({ reason: "interrupted" });
  api.mock.behave = () => {};
  const next = await testServer({ ...api.config, store: api.store, run: true });
  expect((await next.get("/v1/threads/t?wait=60")).body.clearance).toBe("go");
  expect(api.mock.calls.filter(({ model, asks }) => model === "ash-1" && asks.includes("answer"))).toHaveLength(1);
});

test("the models on offer have names, and no address", async () => {
  const { body } = await (await runningServer()).get("/v1/models");
  expect(body).toMatchObject({ runs: true, members: ["ash", "birch", "cedar"], models: { 0: { model: "ash-1" } } });
  expect(JSON.stringify(body)).not.toContain("127.0.0.1");
});

// Each call then costs a dollar, while the estimate is next to nothing.
const dear = {
  each: { price: { input: 1, output: 1 } },
  behave: () => ({ usage: { prompt_tokens: 999_000, completion_tokens: 1000 } }),
};

test("a planner's daily cap stops its councils and no one else's, on every server, until the next day", async () => {
  const api = await runningServer({ ...inFile(), ...dear, dailyUsd: { bot: 2.5, "*": 100 } });
  await api.post({ ...toRun(), id: "c" }, "planner");
  const stopped = async () => (await api.get("/v1/threads/t/run")).body.stopped;
  const { reason, why, remedy } = await vi.waitUntil(stopped, patiently);
  const [, resets] = /daily cap \(bot has spent \$3 of its dailyUsd of \$2.5, which resets on (\S+) at 00:00 UTC/.exec(
    why,
  );
  expect([reason, Math.ceil((Date.parse(resets) - Date.now()) / 86_400_000)]).toEqual(["daily-cap", 1]);
  expect(remedy).toMatch(/raise dailyUsd/);
  expect(why + remedy).not.toContain("max-cost");
  expect([(await api.ledger.record()).cost.usd, api.mock.calls.length]).toEqual([3, 3]);

  const second = await testServer({ ...api.config, store: api.store });
  expect((await second.post(toRun({}, "u"), "planner")).body.error).toMatchObject({
    code: "CANNOT_RUN",
    message: expect.stringContaining("bot has spent $3 of its dailyUsd of $2.5"),
  });
  expect((await second.post({ ...toRun(), id: "c" }, "planner")).body.duplicate).toBe(true);
  await api.post(toRun({}, "v"), OTHER);
  expect((await api.settled("v")).clearance).toBe("go");

  skipAhead(86_400_000);
  expect((await api.post(toRun({}, "u"), "planner")).status).toBe(200);
});

test("stopping councils in mid-call does not get round the cap", async () => {
  const api = await runningServer({
    each: { price: { input: 100, output: 100 } },
    behave: never,
    dailyUsd: { "*": 3 },
  });
  const codes = [];
  while (codes.length < 30 && !codes.includes("CANNOT_RUN")) {
    const threadId = `t${codes.length}`;
    const { body } = await api.post([toRun({}, threadId), { ...skipCouncil(), threadId }], "planner");
    codes.push(body[0].error?.code);
  }
  expect([codes[0], codes.at(-1)]).toEqual([undefined, "CANNOT_RUN"]);
});

test("a planner with a cap cannot seat a model whose price is unknown, and a principal can", async () => {
  const api = await runningServer({ dailyUsd: { "*": 100 } });
  expect((await api.post(toRun(), "planner")).body.error.message).toMatch(/daily cap, and no price is known for ash/);
  expect((await api.post(toRun(), "principal")).status).toBe(200);
});
