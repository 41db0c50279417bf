import { on } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { problemOf } from "../../domain/errors.js";
import type { Answer, SlowMethod } from "./background.js";
import { openViews } from "./views.js";

const port = parentPort as MessagePort;
const views = openViews(workerData);
for await (const [[method, ...values]] of on(port, "message")) {
  if (method === "close") break;
  const work = views[method as SlowMethod] as (...values: unknown[]) => Promise<unknown>;
  const answer: Answer = await work(...values).then(
    (result) => ({ result }),
    (error) => ({ problem: problemOf(error) }),
  );
  port.postMessage(answer);
}
views.close();
