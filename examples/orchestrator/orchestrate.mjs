// Carries out a plan whose first wave is a specialist consult: node examples/orchestrator/orchestrate.mjs [PLAN]
// Later waves build on the revised draft, and start only once it is cleared. Run it again after a ruling to go on.
// This planner relays its agents' turns. That clears an action only because the configuration beside it trusts them.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { answer, work } from "./agents.mjs";

const { runId, waves } = JSON.parse(readFileSync(process.argv[2] ?? new URL("plan.json", import.meta.url), "utf8"));
const path = (name) => fileURLToPath(new URL(name, import.meta.url));
const args = [path("../../dist/cli/main.js"), "mcp", "--config", path("council.config.json")];
const client = new Client({ name: "orchestrator", version: "1" });
await client.connect(new StdioClientTransport({ command: process.execPath, args, env: process.env }));

const attempt = async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent;

async function call(name, input) {
  const result = await attempt(name, input);
  if (result.ok === false) throw new Error(result.error.message);
  return result;
}

/** Chairs the council to its end. Resolves to its artifact, or to nothing if that is not cleared. */
async function consult({ id, council }) {
  const threadId = `${runId}.${id}`;
  await call("council_send", { type: "convene", threadId, id: "convene", runId, data: council });
  const reply = async (task) => {
    const { type, actor, key } = task;
    await call("council_send", { type, threadId, actor, id: key, task: key, runId, data: await answer(task) });
  };
  for (;;) {
    const { tasks } = await call("council_next", { threadId });
    if (tasks.length === 0) break;
    await Promise.all(tasks.map(reply));
  }

  const { actionVerdict, awaitingRuling, artifact } = await call("council_show", { threadId });
  console.log(`  Consult ${threadId}: ${actionVerdict}`);
  if (awaitingRuling) console.log(`  A person must rule first: council rule ${threadId} approve --reason "…"`);
  // With no id, a second run of the plan is refused here, and publishes nothing twice.
  const { ok } = await attempt("council_send", { type: "redeem", threadId, data: { action: council.action } });
  return ok ? artifact : undefined;
}

const results = new Map();
try {
  for (const [place, steps] of waves.entries()) {
    console.log(`Wave ${place + 1}`);
    const carryOut = (step) => (step.council ? consult(step) : work(step, results.get(step.from)));
    await Promise.all(steps.map(async (step) => results.set(step.id, await carryOut(step))));
    if ([...results.values()].includes(undefined)) {
      process.exitCode = 3;
      break;
    }
  }
} finally {
  await client.close();
}
