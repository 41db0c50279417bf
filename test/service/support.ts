import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { patiently } from "../http/support.js";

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
