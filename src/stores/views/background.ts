import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { LedgerError, type Problem } from "../../domain/errors.js";
import type { Views } from "./views.js";

// By way of the package's root, so that it is found from the sources too.
const SCRIPT = new URL("../../../dist/stores/views/background-thread.js", import.meta.url);

export type SlowMethod = "advance" | "compact" | "scrub";
export type Answer = { readonly result: unknown } | { readonly problem: Problem };

/** The views' slow methods, run on another core and off the event loop. It takes one call at a time. */
export interface Background extends Pick<Views, SlowMethod> {
  close(): Promise<void>;
}

export function inBackground(filePrefix: string): Background {
  const worker = new Worker(SCRIPT, { workerData: filePrefix, execArgv: [] });
  const stopped = new AbortController();
  worker.on("error", (error) => stopped.abort(error));
  const ended = new Promise((resolve) => worker.once("exit", resolve)).then(() => stopped.abort());

  async function call<Result>(...message: [method: SlowMethod, ...values: unknown[]]): Promise<Result> {
    worker.postMessage(message);
    const [answer] = (await once(worker, "message", { signal: stopped.signal })) as [Answer];
    if ("problem" in answer) throw new LedgerError(answer.problem.code, answer.problem.message);
    return answer.result as Result;
  }
  return {
    advance: (...step) => call("advance", ...step),
    compact: () => call("compact"),
    scrub: (wait) => call("scrub", wait),
    close() {
      worker.postMessage(["close"]);
      return ended;
    },
  };
}
