import { on } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { problemOf } from "../../domain/errors.js";
import { openViews, type Views } from "./views.js";

const port = parentPort as MessagePort;
const views = openViews(workerData);
for await (const [step] of on(port, "message")) {
  if (step === null) break;
  port.postMessage(await views.advance(...(step as Parameters<Views["advance"]>)).then(() => null, problemOf));
}
views.close();
