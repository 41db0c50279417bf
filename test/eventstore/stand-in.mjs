import { once } from "node:events";
import { createServer } from "node:net";
import { createLog } from "./log.mjs";
import { append, failure, grpc, read, ServerFeaturesService, StreamsService, streamOf, tombstone } from "./service.mjs";

/**
 * A stand-in for EventStoreDB on loopback, which speaks its gRPC protocol to the real client. It shows that the client
 * is used rightly, not how a server behaves.
 *
 * `inject(choose)` asks `choose({call, stream, headers})` about each call (`append`, `read` or `tombstone`; `$all` is
 * a stream). It may wait, to stage a race, and may give a fault:
 *   drop        every connection is cut before the call takes effect
 *   lose-reply  the call takes effect, then every connection is cut; a read gets half of its entries first
 *   hang        the call takes effect, and never ends; a read gets half of its entries
 *   not-leader, no-leader, denied   the server's refusals of those names
 */
export async function startStandIn({ port = 0, file, tls } = {}) {
  const log = createLog(file);
  const sockets = new Set();
  const counts = { append: 0, read: 0, tombstone: 0, features: 0, entriesRead: 0 };
  let choose = () => {};

  function cut() {
    for (const socket of sockets) socket.destroy();
  }

  /** Resolves to the fault that is left for after the call's effect. */
  async function admit(name, stream, call) {
    counts[name]++;
    const fault = await choose({ call: name, stream, headers: call.metadata.getMap() });
    if (fault === "drop") cut();
    if (fault === "drop") throw failure("UNAVAILABLE", "Dropped.");
    if (fault === "denied") throw failure("PERMISSION_DENIED", "Access Denied", { exception: "access-denied" });
    if (fault === "no-leader") throw failure("UNKNOWN", "No leader info available in response");
    if (fault !== "not-leader") return fault;
    throw failure("NOT_FOUND", "Leader info available", {
      exception: "not-leader",
      "leader-endpoint-host": "127.0.0.1",
      "leader-endpoint-port": port,
    });
  }

  async function answer(name, stream, call, reply, effect) {
    try {
      const fault = await admit(name, stream, call);
      const response = effect();
      if (fault === "lose-reply") cut();
      else if (fault !== "hang") reply(null, response);
    } catch (error) {
      reply(error);
    }
  }

  const server = new grpc.Server();
  server.addService(StreamsService, {
    append(call, reply) {
      const messages = [];
      call.on("data", (message) => messages.push(message));
      // A call that was cut short ends too, but is marked only a moment later, and must store nothing.
      call.on("end", () =>
        setImmediate(() => {
          if (call.cancelled || messages.length < 2) return;
          answer("append", streamOf(messages[0].getOptions()), call, reply, () => append(log, messages));
        }),
      );
    },
    tombstone: (call, reply) =>
      answer("tombstone", streamOf(call.request.getOptions()), call, reply, () => tombstone(log, call.request)),
    async read(call) {
      try {
        const options = call.request.getOptions();
        const fault = await admit("read", options.hasAll() ? "$all" : streamOf(options.getStream()), call);
        const responses = read(log, call.request);
        counts.entriesRead += responses.length;
        for (const response of fault ? responses.slice(0, responses.length >> 1) : responses) call.write(response);
        if (fault === "lose-reply") setTimeout(cut, 10);
        else if (fault !== "hang") call.end();
      } catch (error) {
        call.emit("error", error);
      }
    },
  });
  server.addService(ServerFeaturesService, {
    getSupportedMethods(_, reply) {
      counts.features++;
      reply(failure("UNIMPLEMENTED", "The stand-in has no batch appends."));
    },
  });

  const injector = server.createConnectionInjector(
    tls
      ? grpc.ServerCredentials.createSsl(null, [{ private_key: tls.key, cert_chain: tls.cert }])
      : grpc.ServerCredentials.createInsecure(),
  );
  const listener = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)).on("error", () => {}));
    injector.injectConnection(socket);
  });

  async function up() {
    await once(listener.listen(port, "127.0.0.1"), "listening");
    port = listener.address().port;
  }
  async function down() {
    const closed = new Promise((resolve) => listener.close(resolve));
    cut();
    await closed;
  }

  await up();
  return {
    url: `esdb://127.0.0.1:${port}?tls=${Boolean(tls)}`,
    port,
    log,
    counts,
    connections: () => sockets.size,
    inject(chooser = () => {}) {
      choose = chooser;
    },
    /** An outage: the port is closed until `up`, and the data stays. */
    down,
    up,
    async stop() {
      await down();
      server.forceShutdown();
    },
  };
}
