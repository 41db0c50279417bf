import { once, setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { messageOf, refuse } from "../domain/errors.js";
import type { Service } from "../service/service.js";
import { createApp } from "./app.js";
import { isDeclaredTooLarge } from "./body.js";
import { eventStreams } from "./stream.js";
import { threadReader } from "./thread-reader.js";
import { authenticator, type Grant } from "./tokens.js";

/** How long a stop waits for clients that are still sending or reading. Commands already taken finish regardless. */
const GRACE_MS = 8000;

export interface Address {
  readonly host: string;
  readonly port: number;
}

interface RunningServer {
  readonly url: string;
  openStreams(): number;
  /** Takes no new connection, and resolves once the requests under way are answered. It leaves the engine open. */
  stop(): Promise<void>;
}

function urlOf({ host, port }: Address): string {
  // A browser cannot open the address that stands for every interface.
  const name = host === "0.0.0.0" ? "127.0.0.1" : host === "::" ? "::1" : host;
  return `http://${isIPv6(name) ? `[${name}]` : name}:${port}`;
}

export async function startServer(
  service: Service,
  grants: readonly Grant[],
  { host, port }: Address,
): Promise<RunningServer> {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const threads = threadReader(service.engine, service.location);
  const streams = eventStreams(service.engine.store, service.drafts, stopping.signal);
  const app = await createApp({ ...service, threads, streams, stopping: stopping.signal }, authenticator(grants));
  const listener = getRequestListener(app.fetch);
  const answer = (incoming: IncomingMessage, outgoing: ServerResponse): void => {
    if (!server.listening) outgoing.setHeader("connection", "close");
    void listener(incoming, outgoing);
  };
  // Longer than a load balancer's usual minute, so that it is never the server that closes as a request sets out.
  const server = createServer({ keepAliveTimeout: 65_000 }, answer);
  server.on("checkContinue", (incoming, outgoing) => {
    if (!isDeclaredTooLarge(incoming)) outgoing.writeContinue();
    answer(incoming, outgoing);
  });
  await once(server.listen(port, host), "listening").catch((error) =>
    refuse(
      "INVALID_CONFIG",
      `Cannot listen on ${host}:${port} (${messageOf(error)}). Choose another --port or --host.`,
    ),
  );
  server.on("error", (error) => service.log("error", `Cannot take a connection: ${error.message}`));

  return {
    url: urlOf({ host, port: (server.address() as AddressInfo).port }),
    openStreams: streams.count,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      stopping.abort();
      using _sweep = setInterval(() => server.closeIdleConnections(), 50);
      using _deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await closed;
      await threads.close();
    },
  };
}
