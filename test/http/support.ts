import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { startServer } from "../../src/http/server.js";
import { readGrants } from "../../src/http/tokens.js";
import { createService } from "../../src/service/service.js";
import { wholeCouncil } from "../support/commands.js";
import { scratch } from "../support/files.js";
import { openTestLedger } from "../support/ledger.js";

export const tokens = {
  auditor: "auditor-0123456789abcdef",
  planner: "planner-0123456789abcdef",
  principal: "principal-0123456789abcdef",
};

export const tokenVariables = {
  COUNCIL_AUDITOR_TOKEN: tokens.auditor,
  COUNCIL_PLANNER_TOKEN: `bot:${tokens.planner},other:other-0123456789abcdef`,
  COUNCIL_PRINCIPAL_TOKEN: `on-call:${tokens.principal}`,
};

export const patiently = { timeout: 60_000, interval: 25 };

export const DROP = { tool: "db.drop", args: { table: "legacy" } };
/** A whole council in which three members say yes to an action. */
export const votesOn = (action = DROP, more = {}) =>
  wholeCouncil(["yes", "yes", "yes"], { options: ["yes", "no"], action, ...more });

/** `role` may also be a token, or `null` for none. */
export function clientOf(url) {
  const request = (path, role = "principal", init = {}) =>
    fetch(url + path, {
      ...init,
      headers: { ...(role && { authorization: `Bearer ${tokens[role] ?? role}` }), ...init.headers },
    });
  const answer = async (response) => ({ status: response.status, body: await response.json() });
  return {
    url,
    request,
    get: async (path, role = "principal") => answer(await request(path, role)),
    post: async (body, role = "principal") => {
      const sent = typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body);
      return answer(await request("/v1/commands", role, { method: "POST", body: sent }));
    },
    /** Sends a request's head on a socket of its own, for the cases that fetch would tidy away. */
    async begin(line, ...headers) {
      const { hostname, port, host } = new URL(url);
      const socket = connect(Number(port), hostname).on("error", () => {});
      onTestFinished(() => void socket.destroy());
      await once(socket, "connect");
      const all = [`${line} HTTP/1.1`, `host: ${host}`, `authorization: Bearer ${tokens.planner}`, ...headers];
      socket.write(`${all.join("\r\n")}\r\n\r\n`);
      return socket;
    },
  };
}

export const nextText = async (socket) => String((await once(socket, "data"))[0]);

/** For a ledger that something other than its server opens too. */
export const inFile = () => ({ store: join(scratch(), "ledger.db") });

/** A server in this process, on a ledger of the test's own. `wrap` may replace parts of its engine. */
export async function testServer({ store = ":memory:", run = false, ...settings } = {}, wrap = (engine) => engine) {
  const ledger = await openTestLedger({ store, ...settings });
  const warnings = [];
  const log = (level, line) => level === "info" || warnings.push(line);
  const service = await createService(wrap(ledger.engine), settings, { via: "http", runs: run, log, location: store });
  const server = await startServer(service, readGrants(tokenVariables), { host: "127.0.0.1", port: 0 });
  await service.start(server.url);
  const stop = () => Promise.all([server.stop(), service.stop()]);
  onTestFinished(async () => {
    await stop();
    await ledger.engine.close();
  });
  return { ...clientOf(server.url), server, service, stop, ledger, store, warnings };
}

/** Starts the built `council serve`, and resolves once it has printed its address. */
export async function startServe(cli, ...args) {
  const child = cli.start(["serve", "--port", "0", "--json", ...args]);
  const printed = JSON.parse(await nextText(child.stdout));
  return { ...clientOf(printed.url), child, printed };
}
