// Every way in, with 64 callers that each await their replies, on an empty ledger, a medium one and a large one.
import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { connectBus } from "../../dist/bus/client.js";
import { kafkaAt } from "../../dist/bus/connection.js";
import { ensureTopics, topicsOf } from "../../dist/bus/topics.js";
import { openLedger } from "../../dist/index.js";
import { startBroker } from "../../infra/kafka/broker.mjs";
import { reached, startWorker } from "../clients/bus.mjs";
import { connection, serving } from "../clients/http.mjs";
import { connect } from "../clients/mcp.mjs";
import {
  freshFile,
  LARGE,
  mustSucceed,
  rate,
  realCouncil,
  report,
  scratch,
  scriptedCouncil,
  sharedLedger,
} from "../support.mjs";

const CALLERS = 64;
const texts = { real: realCouncil, unicode: (n) => scriptedCouncil(n, "unicode") };
let councils = LARGE;

async function measure(title, send) {
  for (const [text, councilOf] of Object.entries(texts)) {
    const play = async () => {
      for (const command of councilOf(councils++)) await send(command);
    };
    report(`${title}, ${text} text`, councilOf(0).length * (await rate(play, CALLERS)), "commands/s");
  }
}

async function throughBus(title, store, threads) {
  const [brokers, prefix] = [broker.address, `ways-${threads}`];
  const [kafka, topics] = [kafkaAt({ brokers }), topicsOf(prefix)];
  await ensureTopics(kafka, topics, 6);
  const worker = startWorker(brokers, prefix, store);
  try {
    // A new feed first publishes the whole log, which is not what is measured here.
    await reached(kafka, worker, [topics.events], threads * realCouncil(0).length);
    const bus = await connectBus({ brokers, prefix });
    const send = async (command) => mustSucceed(await bus.send(command));
    await send(realCouncil(councils++)[0]);
    await measure(title, send);
    await bus.close();
  } finally {
    if (worker.kill()) await once(worker, "exit");
  }
}

const broker = await startBroker({ dir: join(scratch, "kafka") });
try {
  for (const threads of [0, LARGE / 10, LARGE]) {
    const at = `${threads.toLocaleString("en")} threads:`;
    const store = freshFile();
    if (threads > 0)
      for (const end of ["", "-key", "-tree"]) copyFileSync((await sharedLedger(threads)) + end, store + end);

    await throughBus(`${at} Kafka, replies with tasks`, store, threads);

    const ledger = await openLedger({ store });
    await measure(`${at} library`, async (command) => mustSucceed(await ledger.send(command)));
    await ledger.close();

    await serving(store, async (url) => {
      // A server first catches its views up, which is not what is measured here either.
      const first = connection(url);
      await first.request("GET /v1/threads");
      first.close();
      const idle = Array.from({ length: CALLERS }, () => connection(url));
      await measure(`${at} HTTP`, async (command) => {
        const client = idle.pop();
        await client.request("POST /v1/commands", JSON.stringify(command));
        idle.push(client);
      });
      for (const client of idle) client.close();
    });

    const { client, call } = await connect(store);
    await measure(`${at} MCP`, (command) => call("send", command));
    await client.close();
  }
} finally {
  await broker.stop("SIGKILL");
}
