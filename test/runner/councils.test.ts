import { expect, onTestFinished, test, vi } from "vitest";
import { runCouncils } from "../../src/runner/councils.js";
import { createRunner } from "../../src/runner/runner.js";
import { principal } from "../support/ledger.js";
import { never, question, testRunner, until } from "./support.js";

async function testServers(behave, settings) {
  const context = await testRunner(behave, settings);
  const { engine } = context.ledger;
  const notes = [];
  return {
    ...context,
    notes,
    convene: (threadId, data = {}) =>
      engine.send({ type: "convene", threadId, data: { ...question, run: true, ...data } }, principal),
    closed: (count) => until(() => notes.filter((note) => /is (decided|skipped)/.test(note)).length >= count),
    serve(more = {}) {
      const stopping = new AbortController();
      const councils = {
        engine,
        runner: createRunner(engine, context.config),
        via: "http",
        note: (note) => notes.push(note),
      };
      const ended = runCouncils({ ...councils, ...more }, stopping.signal);
      const stop = () => {
        stopping.abort();
        return ended;
      };
      onTestFinished(stop);
      return stop;
    },
  };
}

test("three servers share the councils that are to be run, and pay for each call once", async () => {
  const { convene, serve, closed, mock, ledger } = await testServers(undefined, { concurrency: 2 });
  await convene("own", { run: false });
  await convene("early");
  for (let n = 0; n < 3; n++) serve();
  for (let n = 0; n < 8; n++) await convene(`t${n}`);
  await closed(9);
  expect(mock.calls).toHaveLength(9 * 6);
  expect(await ledger.log("own")).toHaveLength(1);
});

test("a restart takes up the unfinished council, and reads only the new part of the log", async () => {
  const { convene, serve, closed, mock, ledger } = await testServers(never);
  const stop = serve();
  await convene("t");
  await until(() => mock.calls.length === 3);
  await stop();
  expect((await ledger.log("t")).at(-1).data.reason).toBe("interrupted");
  mock.behave = () => {};
  const reads = vi.spyOn(ledger.engine.store, "readAll");
  serve();
  await closed(1);
  expect(reads.mock.calls[0][0].after).toBeDefined();
});

test("takes up a council whose server has died", async () => {
  const { convene, serve, closed, ledger } = await testServers();
  await convene("t");
  const holder = { host: "far", namespace: "", pid: 1, expires: Date.now() + 100 };
  await ledger.engine.store.writeRegister("lease-t", JSON.stringify({ holder }), 0);
  serve();
  await closed(1);
  expect((await ledger.log("t"))[1].data.call.attempts[0].outcome).toBe("lost");
});

test("ends the calls of a council that someone closes", async () => {
  const { convene, serve, mock, ledger } = await testServers(never);
  serve();
  await convene("t");
  await until(() => mock.active === 3);
  await ledger.engine.send(
    { type: "skip", threadId: "t", data: { scope: "council", reason: "interrupted" } },
    principal,
  );
  await until(() => mock.active === 0);
  expect(mock.calls).toHaveLength(3);
});

test("no server calls a failed chair again at once", async () => {
  const { convene, serve, notes, closed, callsTo } = await testServers(
    (call) => call.model === "head-1" && { text: "Hm." },
  );
  const stop = serve();
  await convene("t", { chair: "head" });
  await until(() => notes.length === 1);
  await stop();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  serve();
  await convene("later");
  await closed(1);
  expect(callsTo("head")).toHaveLength(2);
  vi.setSystemTime(Date.now() + 6000);
  await until(() => callsTo("head").length === 4);
});

test("says in the log why a council waits", async () => {
  const { convene, serve, notes, mock, ledger } = await testServers();
  serve({ capPassed: async ({ threadId }) => (threadId === "capped" ? "all is spent" : undefined) });
  await convene("capped");
  await convene("unknown", { modelBindings: ["ash", "nobody"] });
  await until(() => notes.length === 2);
  expect((await ledger.log("capped")).at(-1).data.reason).toBe("daily-cap");
  expect((await ledger.log("unknown")).at(-1).data).toMatchObject({
    reason: "error",
    detail: expect.stringContaining("nobody"),
  });
  expect(mock.calls).toEqual([]);
});
