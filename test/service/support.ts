import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { patiently, testServer } from "../http/support.js";
import { mockProvider } from "../runner/support.js";

/** A server on loopback that keeps what is posted to it. `answer` gives the status, and may never resolve. */
export async function receiver(answer = () => 200) {
  const self = { requests: [], taken: [], answer };
  const server = createServer(async (incoming, response) => {
    const request = { path: incoming.url, headers: incoming.headers, body: await buffer(incoming) };
    self.requests.push(request);
    const status = await self.answer(request);
    if (status === 200) self.taken.push(request);
    response.writeHead(status, { location: "/elsewhere" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(self, {
    url: `http://127.0.0.1:${server.address().port}`,
    take: (count) => vi.waitUntil(() => self.taken.length >= count && self.taken, patiently),
  });
}

/** A server that runs councils, with the members ash, birch and cedar on a mock provider. */
export async function runningServer({ behave, each = {}, ...settings } = {}) {
  const mock = await mockProvider(behave);
  const model = (name) => [name, { provider: "openai-compatible", baseURL: mock.url, model: `${name}-1`, ...each }];
  const members = ["ash", "birch", "cedar"];
  const config = { models: Object.fromEntries(members.map(model)), members, ...settings };
  const api = await testServer({ run: true, ...config });
  return {
    ...api,
    mock,
    config,
    settled: async (threadId = "t") => (await api.get(`/v1/threads/${threadId}?wait=60`)).body,
  };
}

/** Moves this process's clock on, and leaves its timers alone. */
export function skipAhead(ms) {
  const now = Date.now() + ms;
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true }).setSystemTime(now);
  onTestFinished(() => void vi.useRealTimers());
}

export const toRun = (more = {}, threadId = "t") => ({
  type: "convene",
  threadId,
  data: { question: "Drop the tangerines?", options: ["yes", "no"], run: true, ...more },
});
