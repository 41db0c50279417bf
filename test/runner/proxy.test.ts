import dns from "node:dns";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { question, setEnv, testRunner } from "./support.js";

test.each([
  ["models.test", "", 3],
  ["models.test", "other.test,.test", 0],
  ["127.0.0.1", "", 0],
])("with a proxy, %s and NO_PROXY=%j send it %i requests", async (host, exempt, requests) => {
  const { run, mock, config } = await testRunner();
  const { port } = new URL(mock.url);
  // No name is looked up: every one is the mock's.
  const lookup = vi
    .spyOn(dns, "lookup")
    .mockImplementation((_, options, done) =>
      options.all ? done(null, [{ address: "127.0.0.1", family: 4 }]) : (done ?? options)(null, "127.0.0.1", 4),
    );
  const asked = [];
  const proxy = createServer((incoming, response) => {
    const { url, method, headers } = incoming;
    asked.push(new URL(url).host);
    const forwarded = request({ host: "127.0.0.1", port, path: new URL(url).pathname, method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(forwarded);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    proxy.close();
    lookup.mockRestore();
  });
  setEnv({
    http_proxy: undefined,
    no_proxy: undefined,
    HTTP_PROXY: `127.0.0.1:${proxy.address().port}`,
    NO_PROXY: exempt,
  });
  for (const model of Object.values(config.models)) model.baseURL = `http://${host}:${port}/v1`;
  expect((await run({ ...question, maxRounds: 1 })).record).toMatchObject({ decision: "now", skipped: [] });
  expect(asked).toEqual(Array(requests).fill(`${host}:${port}`));
});
