// Carries out a plan whose first wave is a specialist consult: node examples/orchestrator/orchestrate.mjs [PLAN]
// Later waves build on the revised draft, and start only once it is cleared. Run it again after a ruling to go on.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { answer, work } from "./agents.mjs";

const { runId, waves } = JSON.parse(readFileSync(process.argv[2] ?? new URL("plan.json", import.meta.url), "utf8"));
const bin = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const client = new Client({ name: "orchestrator", version: "1" });
await client.connect(new StdioClientTransport({ command: process.execPath, args: [bin, "mcp"], env: process.env }));

async function call(name, input) {
  const { isError, structuredContent: result } = await client.callTool({ name, arguments: input });
  if (isError) throw new Error(result.error.message);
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

  const { clearance, awaitingRuling, artifact, applied, ruling, clearedDecision } = await call("council_show", {
    threadId,
  });
  console.log(`  Consult ${threadId}: ${applied.length} fixes applied, clearance ${clearance}`);
  if (awaitingRuling) console.log(`  A person must rule first: council rule ${threadId} approve --reason "…"`);
  if (clearance !== "go") return undefined;
  return ruling?.verdict === "override" ? clearedDecision : artifact;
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
