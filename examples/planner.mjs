// A planner that will not drop a table until a council has deliberated and a person has ruled.
// usage: node examples/planner.mjs HOST:PORT MODEL MODEL [MODEL…], with `council worker --run` on those brokers.
import { connectBus } from "council-ledger/bus";

const [brokers, ...models] = process.argv.slice(2);
const bus = await connectBus({ brokers });
try {
  const reply = await bus.send({
    type: "convene",
    data: {
      question: "May we drop the legacy_orders table this week?",
      context: "Its rows were copied to orders in March, and nothing has read it for 90 days.",
      options: ["drop it", "keep it"],
      modelBindings: models,
      riskTier: "T3",
      action: "DROP TABLE legacy_orders",
      run: true,
    },
  });
  if (!reply.ok) throw new Error(`${reply.error.code}: ${reply.error.message}`);
  console.log(`Waiting for a person to run: council rule ${reply.threadId} approve --reason "…"`);

  // A go clears the decision, whichever it is, so read that too.
  const { clearance, clearedDecision, ruling } = await bus.awaitClearance(reply.threadId);
  if (clearance === "go" && clearedDecision === "drop it") console.log(`Going ahead, as ${ruling.by} ruled.`);
  else console.log(`Keeping the table (clearance ${clearance}).`);
} finally {
  await bus.close();
}
