// Where every worker of `startWorker` begins.
import { on } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { problemOf } from "../domain/errors.js";
import type { Answer } from "./worker.js";

const port = parentPort as MessagePort;
const target = await (await import(workerData.url))[workerData.factory](...workerData.values);

for await (const [[method, ...values]] of on(port, "message")) {
  if (method === "close") break;
  const answer: Answer = await Promise.try(() => target[method](...values)).then(
    (result) => ({ result }),
    (error) => ({ problem: problemOf(error) }),
  );
  port.postMessage(answer);
}
await target.close?.();
