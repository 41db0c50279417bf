import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { MAX_STREAMS } from "../../src/http/stream.js";
import { convene, inThread, wholeCouncil } from "../support/commands.js";
import { openTestLedger } from "../support/ledger.js";
import { inFile, nextText, patiently, testServer } from "./support.js";

/** Gathers a stream's frames as they come. */
async function listen(api, query = "", headers = {}) {
  const leaving = new AbortController();
  onTestFinished(() => leaving.abort());
  const response = await api.request(`/v1/events${query}`, "auditor", { headers, signal: leaving.signal });
  const parts = [];
  const gather = new WritableStream({ write: (more) => void parts.push(more) });
  const ended = response.body.pipeThrough(new TextDecoderStream()).pipeTo(gather);
  ended.catch(() => {});
  const frames = () =>
    [...parts.join("").matchAll(/^id: (.+)\ndata: (.+)\n\n/gm)].map(([, id, data]) => ({
      id,
      event: JSON.parse(data),
    }));
  return {
    ended,
    firstId: () => vi.waitUntil(() => /^id: (.+)\n/m.exec(parts.join(""))?.[1], patiently),
    take: (count) => vi.waitUntil(() => frames().length >= count && frames(), patiently),
  };
}

const eventsIn = (frames) => frames.map(({ event }) => event);
const withoutText = (events) => events.map(({ data, salt, ...event }) => event);

test("the stream carries what any writer adds from now on, without its text", async () => {
  const api = await testServer(inFile());
  await api.post(convene());
  const [all, one] = [await listen(api), await listen(api, "?thread=u")];
  const other = await openTestLedger({ store: api.store });
  await other.play(...wholeCouncil());
  await other.engine.close();
  await api.post({ ...convene(), threadId: "u" });
  const added = withoutText(await api.ledger.log()).slice(1);
  expect(eventsIn(await all.take(9))).toEqual(added);
  expect(eventsIn(await one.take(1))).toEqual(added.slice(-1));
});

test("it resumes after Last-Event-ID with no gap and no repeat, even if no event came before the cut", async () => {
  const api = await testServer();
  await api.post(convene());
  const start = await (await listen(api)).firstId();
  await api.post(inThread("t", wholeCouncil()));
  const frames = await (await listen(api, "?after=0")).take(9);
  expect(await (await listen(api, "?after=0", { "last-event-id": frames[4].id })).take(4)).toEqual(frames.slice(5));
  expect(await (await listen(api, "", { "last-event-id": start })).take(8)).toEqual(frames.slice(1));
});

test("an id from another ledger is refused, and not taken for a place in this one", async () => {
  const [api, other] = [await testServer(), await testServer()];
  for (const each of [api, other]) await each.post(convene());
  for (const id of [await (await listen(other)).firstId(), "1", "9.undefined", "x"]) {
    expect(await api.get(`/v1/events?after=${id}`), id).toMatchObject({
      status: 400,
      body: { error: { code: "INVALID_INPUT" } },
    });
  }
});

test("a client that stops reading stops the reading of the log, and one that vanishes is forgotten", async () => {
  // A log without end, at a megabyte a batch: a server that queued for the client would never stop.
  const batch = Array(1000).fill({
    position: "1",
    threadId: "t",
    hash: "0".repeat(64),
    record: `{"x":"${"x".repeat(1000)}"}`,
  });
  let read = 0;
  const api = await testServer();
  // So that only the stream reads it.
  await api.service.stop();
  vi.spyOn(api.ledger.engine.store, "readAll").mockImplementation(async function* ({ withRecord = true }) {
    for (; withRecord; read++) yield batch;
  });
  const socket = await api.begin("GET /v1/events");
  const hasStopped = async () => {
    const before = read;
    await sleep(300);
    return read > 0 && read === before;
  };
  await vi.waitUntil(hasStopped, patiently);
  // What the two sockets' kernel buffers can hold.
  expect(read).toBeLessThan(40);
  expect((await api.post(convene())).status).toBe(200);

  const stalledAt = read;
  socket.resume();
  await vi.waitUntil(() => read > stalledAt, patiently);
  socket.pause().resetAndDestroy();
  await vi.waitUntil(() => api.server.openStreams() === 0, patiently);
});

test("streams are limited in number, and a place is free again once its client has gone", async () => {
  const api = await testServer();
  const sockets = [];
  for (let opened = 0; opened < MAX_STREAMS; opened++) {
    sockets.push(await api.begin("GET /v1/events"));
    await nextText(sockets.at(-1));
  }
  expect((await api.get("/v1/events")).status).toBe(503);
  for (const socket of sockets) socket.destroy();
  await vi.waitUntil(() => api.server.openStreams() === 0, patiently);
  expect((await api.request("/v1/events", "auditor", { method: "HEAD" })).status).toBe(200);
  expect(api.server.openStreams()).toBe(0);
});

test("stopping the server ends its streams cleanly", async () => {
  const api = await testServer();
  const stream = await listen(api);
  await stream.firstId();
  await api.server.stop();
  await expect(stream.ended).resolves.toBeUndefined();
});
