import { execFileSync, spawnSync } from "node:child_process";
import dns from "node:dns";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import tls from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { principal } from "../support/ledger.js";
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

test.skipIf(spawnSync("openssl", ["version"]).error)(
  "HTTPS goes through a tunnel, and its certificate is checked",
  async () => {
    const { run, runner, mock, config } = await testRunner();
    const selfSigned =
      "req -x509 -newkey ed25519 -nodes -keyout - -subj /CN=models.test -addext subjectAltName=DNS:models.test";
    const pem = execFileSync("openssl", selfSigned.split(" "), { encoding: "utf8", stdio: "pipe" });
    const join = (socket, port) => pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});
    const secure = tls.createServer({ key: pem, cert: pem }, (socket) => join(socket, new URL(mock.url).port));
    const tunnels = [];
    const proxy = createServer().on("connect", ({ url, headers }, socket) => {
      tunnels.push(`${url} ${headers.authorization}`);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      join(socket, secure.address().port);
    });
    const trusted = tls.getCACertificates();
    for (const server of [secure, proxy]) await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => {
      for (const server of [secure, proxy]) server.close();
      tls.setDefaultCACertificates(trusted);
    });
    const address = `http://127.0.0.1:${proxy.address().port}`;
    setEnv({ https_proxy: undefined, no_proxy: undefined, NO_PROXY: undefined, HTTPS_PROXY: address });
    for (const model of Object.values(config.models)) model.baseURL = "https://models.test/v1";

    const { record } = await runner.run({ data: question }, { sender: principal });
    expect([record.skipped[0].detail, mock.calls]).toEqual([expect.stringContaining("self-signed"), []]);
    tls.setDefaultCACertificates([pem]);
    expect((await run({ ...question, maxRounds: 1 })).record).toMatchObject({ decision: "now", skipped: [] });
    expect(new Set(tunnels)).toEqual(new Set(["models.test:443 undefined"]));
  },
);
