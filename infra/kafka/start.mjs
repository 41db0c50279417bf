// usage: node infra/kafka/start.mjs [--port 9092] [--dir .council/kafka]. Runs a broker until Ctrl-C.
import { parseArgs } from "node:util";
import { startBroker } from "./broker.mjs";

try {
  const { values } = parseArgs({
    options: { port: { type: "string", default: "9092" }, dir: { type: "string", default: ".council/kafka" } },
  });
  if (!/^\d+$/.test(values.port) || values.port > 65_535) throw new Error("--port must be a number up to 65535.");
  let broker;
  let stopping = false;
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      stopping = true;
      if (broker) broker.stop();
      else process.exit(1);
    });
  }
  broker = await startBroker({ dir: values.dir, port: Number(values.port) });
  console.log(`Kafka is ready at ${broker.address}. Its log is ${broker.log}. Stop it with Ctrl-C.`);
  await broker.ended;
  if (!stopping) throw new Error(`Kafka stopped by itself. See ${broker.log}.`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
