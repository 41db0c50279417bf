// A planner that will not drop a table until a council has deliberated and a person has ruled.
// usage: node examples/planner.mjs HOST:PORT MODEL MODEL [MODEL…], with `council worker --run` on those brokers.
import { connectBus } from "council-ledger/bus";

const [brokers, ...models] = process.argv.slice(2);
const bus = await connectBus({ brokers });
try {
  const action = { tool: "db.drop", args: { table: "legacy_orders" } };
  const reply = await bus.send({
    type: "convene",
    data: {
      question: "May we drop the legacy_orders table this week?",
      context: "Its rows were copied to orders in March, and nothing has read it for 90 days.",
      options: ["drop it", "keep it"],
      proceedOn: ["drop it"],
      action,
      modelBindings: models,
      riskTier: "T3",
      run: true,
    },
  });
  if (!reply.ok) throw new Error(`${reply.error.code}: ${reply.error.message}`);
  const { threadId } = reply;
  console.log(`Waiting for a person to run: council rule ${threadId} approve --reason "…"`);

  const { clearance, ruling } = await bus.awaitClearance(threadId);
  // Only a go can be redeemed, and only once.
  const redeemed = await bus.send({ type: "redeem", threadId, data: { action } });
  if (redeemed.ok && !redeemed.duplicate) console.log(`Going ahead, as ${ruling.by} ruled.`);
  else console.log(`Keeping the table (clearance ${clearance}).`);
} finally {
  await bus.close();
}
