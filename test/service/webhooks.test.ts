import { createHmac } from "node:crypto";
import Database from "better-sqlite3";
import { beforeEach, expect, test, vi } from "vitest";
import { checkConfig } from "../../src/runner/config.js";
import { MOST_SET_ASIDE, setAsideFor } from "../../src/service/set-aside.js";
import { inFile, patiently, testServer } from "../http/support.js";
import { inThread, resolve, rule, wholeCouncil } from "../support/commands.js";
import { openTestLedger, principal, testLedger } from "../support/ledger.js";
import { receiver, skipAhead } from "./support.js";

const KEY = Buffer.alloc(32, 7);
beforeEach(() => {
  vi.stubEnv("HOOK_SECRET", `whsec_${KEY.toString("base64")}`);
  return () => vi.unstubAllEnvs();
});

const to = ({ url }, more = {}) => ({ url: `${url}/hook`, secretEnv: "HOOK_SECRET", ...more });
const awaiting = wholeCouncil(undefined, { riskTier: "T3", tags: { team: "db" } });
const told = (requests) =>
  requests.map(({ body }) => JSON.parse(body)).map(({ type, data }) => `${data.threadId} ${type}`);

test("a thread's milestones arrive in order, signed, with a link and none of its text", async () => {
  const hook = await receiver();
  const api = await testServer({ webhooks: [to(hook)] });
  await api.ledger.play(...awaiting, resolve({ correct: true }));
  await api.ledger.engine.send(
    { type: "skip", threadId: "old", data: { scope: "council", reason: "routine" } },
    {
      ...principal,
      origin: { kind: "import", format: "table", source: "old.csv", at: null },
    },
  );
  await api.post([{ ...rule("approve"), threadId: "t" }, ...inThread("u", wholeCouncil())]);
  const requests = await hook.take(4);
  expect(told(requests)).toEqual(["t thread.closed", "t thread.awaiting", "t thread.ruled", "u thread.closed"]);
  expect(JSON.parse(requests[2].body).data).toMatchObject({
    clearance: "go",
    verdict: "approve",
    by: "on-call",
    tags: { team: "db" },
    url: `${api.url}/#/threads/t`,
  });
  for (const { headers, body } of requests) {
    const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
    expect(headers["webhook-signature"]).toBe(`v1,${createHmac("sha256", KEY).update(signed).digest("base64")}`);
    expect(String(body)).not.toMatch(/colour|Red|I checked/);
  }
  expect(new Set(requests.map(({ headers }) => headers["webhook-id"])).size).toBe(4);
});

test("Slack's format needs no secret, and on chooses what is sent", async () => {
  const hook = await receiver();
  const webhooks = [{ url: hook.url, format: "slack", on: ["thread.awaiting"] }];
  const api = await testServer({ webhooks, viewerUrl: "https://example.com/council/" });
  await api.ledger.play(...inThread("u", wholeCouncil()), ...awaiting);
  expect(JSON.parse((await hook.take(1))[0].body)).toEqual({
    text: expect.stringMatching(/^Council <https:\/\/example.com\/council\/#\/threads\/t\|t> awaits/),
  });
});

test("an address that hangs or fails holds up no other, and is retried under the same id", async () => {
  const [hung, failing, sound] = [
    await receiver(() => new Promise(() => {})),
    await receiver(() => 307),
    await receiver(),
  ];
  const api = await testServer({ webhooks: [to(hung), to(failing, { url: `${failing.url}/T0/s3cret` }), to(sound)] });
  await api.ledger.play(...awaiting);
  await sound.take(2);
  await vi.waitUntil(() => failing.requests.length >= 2, patiently);
  failing.answer = () => 200;
  expect(told(await failing.take(2))).toEqual(["t thread.closed", "t thread.awaiting"]);
  expect(failing.requests[0].headers["webhook-id"]).toBe(failing.taken[0].headers["webhook-id"]);
  expect(new Set(failing.requests.map(({ path }) => path))).toEqual(new Set(["/T0/s3cret"]));
  expect(api.warnings[0]).toMatch(/^The webhook at 127.0.0.1:\d+ is held up.*status 307/);
  expect(api.warnings.join()).not.toContain("s3cret");
});

test("a new webhook is told no history, two servers send once, and a restart sends what was missed", async () => {
  const hook = await receiver();
  const before = await testServer(inFile());
  await before.ledger.play(...inThread("old", wholeCouncil()));
  const config = { store: before.store, webhooks: [to(hook)] };
  const servers = [await testServer(config), await testServer(config)];
  await servers[1].ledger.play(...wholeCouncil());
  await hook.take(1);
  // Once the next is under way, the first one's answer has been heard.
  hook.answer = () => 503;
  await servers[1].ledger.play(...inThread("u", wholeCouncil()));
  await vi.waitUntil(() => hook.requests.length > 1, patiently);
  for (const server of servers.toReversed()) await server.stop();
  await before.ledger.play(...inThread("v", wholeCouncil()));
  hook.answer = () => 200;
  await testServer(config);
  expect(told(await hook.take(3))).toEqual(["t thread.closed", "u thread.closed", "v thread.closed"]);
});

test("a message that is refused holds up no later one, and comes under its own id after a restart", async () => {
  const hook = await receiver(({ body }) => (String(body).includes("thread.closed") ? 400 : 200));
  const first = await testServer({ ...inFile(), webhooks: [to(hook)] });
  await first.ledger.play(...awaiting, rule("approve"));
  expect(told(await hook.take(2))).toEqual(["t thread.awaiting", "t thread.ruled"]);
  expect(first.warnings).toEqual([expect.stringMatching(/refuses thread.closed of t.*status 400/)]);
  expect(await (await first.request("/metrics")).text()).toMatch(/^council_refused_messages\S+ 1$/m);
  await first.stop();
  hook.answer = () => 200;
  skipAhead(60_000);
  await testServer({ store: first.store, webhooks: [to(hook)] });
  const isFirst = ({ headers }) => headers["webhook-id"] === hook.requests[0].headers["webhook-id"];
  expect(told([await vi.waitUntil(() => hook.taken.find(isFirst), patiently)])).toEqual(["t thread.closed"]);
});

test("a refused message is given up only where the address takes others, after three days or for room", async () => {
  const [{ engine }, givenUp, tried] = [await testLedger(), [], []];
  const setAside = setAsideFor(engine.store, "hook", ({ seq }) => givenUp.push(seq));
  const add = (seq) => setAside.add({ threadId: "t", seq, type: "thread.closed" });
  const retry = () => setAside.retry(async ({ seq }) => !tried.push(seq));
  await add(0);
  await add(0);
  skipAhead(30 * 86_400_000);
  await Promise.all([retry(), retry()]);
  expect([tried, givenUp]).toEqual([[0], []]);
  await add(1);
  await setAside.noteTaken();
  for (const lost of [[], [0]]) {
    skipAhead(86_400_000);
    await retry();
    expect(givenUp).toEqual(lost);
  }

  const { value, revision } = await engine.store.readRegister("hook-refused");
  const [singledOut] = JSON.parse(value);
  const others = Array.from({ length: MOST_SET_ASIDE - 1 }, (_, n) => ({
    ...singledOut,
    seq: n + 9,
    singledOut: undefined,
  }));
  await engine.store.writeRegister("hook-refused", JSON.stringify([singledOut, ...others]), revision);
  expect([await add(2), await add(3), givenUp]).toEqual([true, false, [0, 1]]);
});

test("a damaged thread is passed over", async () => {
  const hook = await receiver();
  const first = await testServer({ ...inFile(), webhooks: [to(hook)] });
  await first.stop();
  const ledger = await openTestLedger({ store: first.store });
  await ledger.play(...wholeCouncil(undefined, { tags: { state: "spoilt" } }), ...inThread("u", wholeCouncil()));
  await ledger.engine.close();
  const db = new Database(first.store);
  db.exec("UPDATE events SET record = '{' WHERE record LIKE '%spoilt%'");
  db.close();
  const api = await testServer({ store: first.store, webhooks: [to(hook)] });
  expect(told(await hook.take(1))).toEqual(["u thread.closed"]);
  expect(api.warnings).toContainEqual(expect.stringContaining("damaged thread"));
});

test.each([
  [[{ url: "https://example.com/s3cret" }], /needs secretEnv/],
  [[{ url: "example.com/s3cret", format: "slack" }], /http:\/\/ or https:\/\//],
  [[{ url: "https://a:s3cret@example.com", format: "slack" }], /must not hold a password/],
  [[{ url: "https://example.com", secretEnv: "whsec_s3cret" }], /not the secret itself/],
  [[{ url: "https://example.com", format: "slack", on: ["thread.awaited"] }], /thread.awaiting/],
  [Array(2).fill({ url: "https://example.com/s3cret", format: "slack" }), /one url twice/],
])("the configuration %j is refused, and not quoted", (webhooks, message) => {
  expect(() => checkConfig({ webhooks })).toThrow(message);
  expect(() => checkConfig({ webhooks })).not.toThrow(/s3cret/);
});

test.each([
  ["", /HOOK_SECRET, a webhook's secret, is not set/],
  ["whsec_c2hvcnQ=", /is not 24 or more bytes in base64/],
  ["a long secret, but one that is not in base64 at all", /is not 24 or more bytes in base64/],
])("the secret %j stops the server from starting", async (secret, message) => {
  vi.stubEnv("HOOK_SECRET", secret);
  await expect(testServer({ webhooks: [to({ url: "https://example.com" })] })).rejects.toThrow(message);
});
