import { expect, test, vi } from "vitest";
import { refuse } from "../../src/domain/errors.js";
import { inFile, patiently, testServer } from "../http/support.js";
import { convene, inThread, rule, wholeCouncil } from "../support/commands.js";

const awaiting = wholeCouncil(undefined, { riskTier: "T3" });

/** A server that counts its reads of threads, so that a test knows when a request has begun to wait. */
async function countingServer(settings = {}, replaced = {}) {
  let reads = 0;
  const api = await testServer(settings, (engine) => {
    const readThread = (threadId) => engine.store.readThread(threadId).finally(() => reads++);
    return { ...engine, store: { ...engine.store, readThread, ...replaced } };
  });
  return { ...api, hasRead: (count) => vi.waitUntil(() => reads >= count, patiently) };
}

test("those who wait hear of their own thread's ruling, made on another server", async () => {
  const api = await countingServer(inFile());
  const other = await testServer({ store: api.store });
  await other.post([...inThread("t", awaiting), ...inThread("u", awaiting)]);
  const [t, again, u] = ["t", "t", "u"].map((id) => api.get(`/v1/threads/${id}?wait=3600`, "planner"));
  await api.hasRead(3);
  await other.post({ ...rule("approve"), threadId: "t" });
  expect([(await t).body.clearance, (await again).body.clearance]).toEqual(["go", "go"]);
  await other.post({ ...rule("reject"), threadId: "u" });
  expect((await u).body.clearance).toBe("no-go");
});

test("a wait lasts through the council's turns, and a settled thread is answered at once", async () => {
  const api = await countingServer();
  const [first, ...rest] = wholeCouncil();
  await api.ledger.play(first);
  const answer = api.get("/v1/threads/t?wait=3600");
  await api.hasRead(1);
  await api.ledger.play(...rest);
  expect((await answer).body).toEqual(await api.ledger.record());
  expect((await api.get("/v1/threads/t?wait=3600")).body.clearance).toBe("go");
  expect((await api.get("/v1/threads/none?wait=3600")).status).toBe(404);
});

test("when the time is up or the server stops, the answer is the pending record", async () => {
  const api = await countingServer();
  await api.ledger.play(convene());
  const pending = { status: 200, body: { clearance: "pending" } };
  const answer = api.get("/v1/threads/t?wait=3600");
  await api.hasRead(1);
  for (const seconds of [0, 0.05]) expect(await api.get(`/v1/threads/t?wait=${seconds}`)).toMatchObject(pending);
  await api.stop();
  expect(await answer).toMatchObject(pending);
});

test("a store that fails during a wait is a 503, not a silence", async () => {
  const api = await countingServer({}, { readAll: () => refuse("STORE_UNAVAILABLE", "The store is down.") });
  await api.ledger.play(convene());
  expect((await api.get("/v1/threads/t?wait=3600")).status).toBe(503);
});
