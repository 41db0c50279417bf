// The stand-in as a process: node test/eventstore/serve.mjs [--port PORT] [--file DATA]
// It prints its address as one line. Killed and started again on the same port and file, it has lost nothing.
import { parseArgs } from "node:util";
import { startStandIn } from "./stand-in.mjs";

const { port = "0", file } = parseArgs({ options: { port: { type: "string" }, file: { type: "string" } } }).values;
console.log((await startStandIn({ port: Number(port), file })).url);
