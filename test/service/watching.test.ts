import Database from "better-sqlite3";
import { expect, test, vi } from "vitest";
import { refuse } from "../../src/domain/errors.js";
import { DROP, inFile, patiently, testServer } from "../http/support.js";
import { convene, inThread, redeem, rule, wholeCouncil } from "../support/commands.js";
import { principal } from "../support/ledger.js";
import { receiver, runningServer, skipAhead, toRun } from "./support.js";

async function scrape(api) {
  const text = await (await api.request("/metrics", "auditor")).text();
  return Object.fromEntries(
    [...text.matchAll(/^council_(.+) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
  );
}

test("the metrics count commands, clearances, calls and cost, and tell what waits", async () => {
  const hook = await receiver(() => 503);
  const api = await runningServer({
    each: { price: { input: 1000, output: 0 } },
    behave: ({ model, nth }) => model === "ash-1" && nth === 1 && { text: "Hm." },
    webhooks: [{ url: hook.url, format: "slack" }],
  });
  await api.post([toRun({ riskTier: "T3" }), { type: "no such type" }, toRun({ chair: "me" }, "u")], "planner");
  const waiting = await vi.waitUntil(async () => {
    const metrics = await scrape(api);
    return metrics.awaited_rulings === 1 && metrics['clearances_total{clearance="pending"}'] === 1 && metrics;
  }, patiently);
  expect(waiting).toMatchObject({
    store_up: 1,
    open_threads: 0,
    'commands_total{type="convene",outcome="ok"}': 1,
    'commands_total{type="convene",outcome="CANNOT_RUN"}': 1,
    'commands_total{type="unknown",outcome="INVALID_COMMAND"}': 1,
    'model_calls_total{provider="openai-compatible",outcome="ok"}': api.mock.calls.length - 1,
    'model_call_duration_seconds_count{provider="openai-compatible"}': api.mock.calls.length,
    cost_usd_total: api.mock.calls.length,
    unpriced_model_calls_total: 0,
  });
  expect(waiting.oldest_awaited_ruling_seconds).toBeGreaterThan(0);
  expect(Object.entries(waiting).find(([name]) => name.includes('subscriber="webhook-'))[1]).toBeGreaterThan(0);

  await api.post({ ...rule("reject"), threadId: "t" });
  expect(await scrape(api)).toMatchObject({
    awaited_rulings: 0,
    oldest_awaited_ruling_seconds: 0,
    'clearances_total{clearance="go"}': 0,
    'clearances_total{clearance="no-go"}': 1,
  });
});

test("a panel is advice, so it counts as no clearance and Slack is told of none", async () => {
  const hook = await receiver();
  const api = await runningServer({ webhooks: [{ url: hook.url, format: "slack" }] });
  await api.post(toRun({ protocol: "panel", options: undefined, review: false }));
  expect(String((await hook.take(1))[0].body)).toContain("|t> has ended. It is advice");
  expect(await scrape(api)).toMatchObject({ 'clearances_total{clearance="no-go"}': 0 });
});

test("with the store down, a scrape says so and tells nothing stale", async () => {
  const readAll = () => refuse("STORE_UNAVAILABLE", "The store is down.");
  const metrics = await scrape(await testServer({}, (engine) => ({ ...engine, store: { ...engine.store, readAll } })));
  expect([metrics.store_up, metrics.awaited_rulings]).toEqual([0, undefined]);
});

test("a thread that nobody rules on in time becomes no-go, once, and those who wait are told", async () => {
  const hook = await receiver();
  const api = await runningServer({
    ...inFile(),
    webhooks: [{ url: hook.url, format: "slack", on: ["thread.expired", "thread.redeemed"] }],
  });
  await testServer({ store: api.store });
  await api.post(toRun({ riskTier: "T3", ruleWithinSeconds: 60 }), "planner");
  await vi.waitUntil(async () => (await api.get("/v1/threads/t")).body.awaitingRuling, patiently);
  skipAhead(61_000);
  expect(await api.settled()).toMatchObject({ clearance: "no-go", unruled: true, ruling: null });
  await api.post(toRun({ action: DROP }, "u"), "planner");
  await api.settled("u");
  await api.post({ ...redeem(DROP), threadId: "u" }, "planner");
  expect((await hook.take(2)).map(({ body }) => String(body))).toEqual([
    expect.stringContaining("|t> had no ruling in time"),
    expect.stringContaining("|u> was redeemed"),
  ]);
  expect((await api.ledger.log("t")).filter(({ kind }) => kind === "council_expired")).toMatchObject([
    { actor: "timer" },
  ]);
});

test("a deadline outlasts a restart, and neither a damaged thread nor the projections that it stops hold it up", async () => {
  const first = await testServer(inFile());
  const timed = wholeCouncil(undefined, { riskTier: "T3", ruleWithinSeconds: 60 });
  await first.ledger.play(...inThread("spoilt", timed), ...timed.slice(0, -1));
  await first.stop();
  const db = new Database(first.store);
  db.exec(`UPDATE events SET record = '{' WHERE record LIKE '%"spoilt"%' AND seq = 3`);
  db.close();
  const api = await testServer({ store: first.store });
  expect((await api.get("/v1/threads")).body.error.code).toBe("STORE_DAMAGED");
  await api.ledger.play(timed.at(-1));
  skipAhead(61_000);
  expect((await api.get("/v1/threads/t?wait=60")).body).toMatchObject({ clearance: "no-go", unruled: true });
  expect(api.warnings.filter((line) => line.startsWith("Thread spoilt cannot be expired"))).toHaveLength(1);
});

test("projections that are in use follow the log unasked, in a worker once there is much to do", async () => {
  let inUse = true;
  const api = await testServer(inFile(), (engine) => ({ ...engine, hasProjections: () => inUse }));
  const projections = await api.ledger.engine.projections();
  await api.get("/v1/threads");
  const savedHere = vi.spyOn(projections, "advance");
  inUse = false;
  await Promise.all(Array.from({ length: 1000 }, () => api.ledger.engine.send(convene(), principal)));
  inUse = true;
  await vi.waitUntil(async () => (await projections.progress()).events === 1000, patiently);
  expect([savedHere.mock.calls.length, api.warnings]).toEqual([0, []]);
  expect((await api.get("/v1/threads?total&limit=1")).body.total).toBe(1000);
});

test("a server is ready until it begins to stop", async () => {
  const api = await testServer();
  expect((await api.get("/readyz", null)).status).toBe(200);
  await api.service.stop();
  expect([(await api.get("/readyz", null)).status, (await api.get("/healthz", null)).status]).toEqual([503, 200]);
});
