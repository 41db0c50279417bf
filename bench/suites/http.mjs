// The HTTP API as `council serve` runs it: commands against the library, and reads of a large ledger.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { openLedger } from "../../dist/index.js";
import {
  bin,
  elapsed,
  freshFile,
  LARGE,
  mustSucceed,
  percentile,
  rate,
  realCouncil,
  report,
  sharedLedger,
  threadIdOf,
} from "../support.mjs";

const CONNECTIONS = 64;
const ROUNDS = 3;
const READS = 500;
const TOKEN = "a-token-for-the-benchmark";

async function serving(store, work) {
  const env = { ...process.env, COUNCIL_PLANNER_TOKEN: TOKEN };
  const args = [bin, "serve", "--port", "0", "--json", "--store", store];
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  try {
    return await work(new URL(JSON.parse((await once(child.stdout, "data"))[0]).url));
  } finally {
    child.kill();
    await once(child, "close");
  }
}

/** One kept-alive connection with one request at a time. Node's own client would take more CPU than the server. */
function connection({ hostname, port, host }) {
  const socket = connect({ host: hostname, port, noDelay: true }).setEncoding("latin1");
  let [received, waiting] = ["", undefined];
  socket.on("data", (text) => {
    received += text;
    const bodyAt = received.indexOf("\r\n\r\n") + 4;
    if (bodyAt < 4 || received.length < bodyAt + Number(/content-length: (\d+)/i.exec(received)[1])) return;
    if (!received.startsWith("HTTP/1.1 200")) throw new Error(received);
    received = "";
    waiting();
  });
  const headers = `HTTP/1.1\r\nhost: ${host}\r\nauthorization: Bearer ${TOKEN}\r\ncontent-type: application/json\r\n`;
  return {
    request: (line, body = "") =>
      new Promise((resolve) => {
        waiting = resolve;
        socket.write(`${line} ${headers}content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
      }),
    close: () => socket.destroy(),
  };
}

let councilsSent = 0;

async function commandsASecond(sendCouncil) {
  return realCouncil(0).length * (await rate(() => sendCouncil(realCouncil(councilsSent++)), CONNECTIONS));
}

await serving(freshFile(), async (url) => {
  const ledger = await openLedger({ store: freshFile() });
  const idle = Array.from({ length: CONNECTIONS }, () => connection(url));
  const toLibrary = async (commands) => {
    for (const command of commands) mustSucceed(await ledger.send(command));
  };
  const toServer = async (bodies) => {
    const client = idle.pop();
    for (const body of bodies) await client.request("POST /v1/commands", JSON.stringify(body));
    idle.push(client);
  };

  // By turns, so that a slow moment of the machine falls on both. The first round only warms both processes up.
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++) {
    rounds.push({ library: await commandsASecond(toLibrary), http: await commandsASecond(toServer) });
  }
  const median = (figureOf) => percentile(rounds.slice(1).map(figureOf), 0.5);
  const [library, http] = ["library", "http"].map((way) => median((round) => round[way]));
  const ratio = median((round) => round.http / round.library);
  const inArrays = await commandsASecond((commands) => toServer([commands]));
  report(`library, ${CONNECTIONS} callers`, library, "commands/s");
  report(`HTTP, ${CONNECTIONS} connections, one command a request`, http, "commands/s");
  report("HTTP against the library", ratio, "×");
  report(`HTTP, ${CONNECTIONS} connections, one council a request`, inArrays, "commands/s");
  for (const client of idle) client.close();
  await ledger.close();
});

const wordsOf = (n) => realCouncil(n)[1].data.rationale.match(/\p{L}{3,}/gu);
const searchFor = (n) => wordsOf(n).slice(n % 20, (n % 20) + 1 + (n % 3));
const someThread = (n) => threadIdOf((n * 7919) % LARGE);
const filters = ["awaiting=true", "awaiting=false", "status=decided&gate=adopt-flagged", "member=gpt-5", "tier=T4"];
const reads = {
  "thread list": (n) => `/v1/threads?order=newest&${filters[n % filters.length]}`,
  "search of one to three words": (n) =>
    `/v1/threads?order=newest&search=${encodeURIComponent(searchFor(n).join(" "))}`,
  record: (n) => `/v1/threads/${someThread(n)}`,
  "check of one thread": (n) => `/v1/threads/${someThread(n)}/verify`,
};

await serving(await sharedLedger(), async (url) => {
  const client = connection(url);
  // It answers once the views have caught up.
  await client.request("GET /v1/threads");
  for (const [name, pathOf] of Object.entries(reads)) {
    const times = [];
    for (let n = 0; n < READS; n++) {
      const line = `GET ${pathOf(n)}`;
      times.push(await elapsed(() => client.request(line)));
    }
    report(`${name}, ${LARGE.toLocaleString("en")} threads, p50`, percentile(times, 0.5), "ms");
    report(`${name}, ${LARGE.toLocaleString("en")} threads, p99`, percentile(times, 0.99), "ms");
  }
  client.close();
});
