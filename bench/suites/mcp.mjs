// What an agent waits for: the official client on `council mcp`, over stdio.

import { connect } from "../clients/mcp.mjs";
import {
  elapsed,
  freshFile,
  LARGE,
  percentile,
  rate,
  realCouncil,
  report,
  sharedLedger,
  threadIdOf,
} from "../support.mjs";

async function latencies(name, work) {
  const times = [];
  for (let n = 0; n < 350; n++) times.push(await elapsed(() => work(n)));
  // The first calls warm up.
  for (const share of [0.5, 0.99]) report(`MCP: ${name}, p${share * 100}`, percentile(times.slice(50), share), "ms");
}

const starts = [];
for (let n = 0; n < 5; n++) {
  const start = performance.now();
  const { client } = await connect(freshFile());
  const { tools } = await client.listTools();
  starts.push(performance.now() - start);
  await client.close();
  if (n === 0) report("MCP: the tools' descriptions", JSON.stringify(tools).length, "characters");
}
report("MCP: start and list the tools", percentile(starts, 0.5), "ms");

for (const callers of [1, 64]) {
  const { client, call } = await connect(freshFile());
  const councils = await rate(async (n) => {
    for (const command of realCouncil(n)) await call("send", command);
  }, callers);
  report(`MCP: council_send, ${callers} at a time`, councils * realCouncil(0).length, "commands/s");
  await client.close();
}

const { client, call } = await connect(await sharedLedger());
await call("list", {});
const threadId = (n) => threadIdOf((n * 7919) % LARGE);
await latencies(`council_next among ${LARGE} threads`, (n) => call("next", { threadId: threadId(n), at: 3 }));
await latencies(`council_show among ${LARGE} threads`, (n) => call("show", { threadId: threadId(n) }));
await latencies(`council_list among ${LARGE} threads`, () => call("list", {}));
await client.close();
