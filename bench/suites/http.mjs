// The HTTP API as `council serve` runs it: commands against the library, and reads of a large ledger.

import { openLedger } from "../../dist/index.js";
import { connection, serving } from "../clients/http.mjs";
import {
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
  report("HTTP, which also builds the projections, against the library", ratio, "×");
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
