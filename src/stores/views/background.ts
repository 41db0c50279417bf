import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { LedgerError, type Problem } from "../../domain/errors.js";
import type { Views } from "./views.js";

// By way of the package's root, so that it is found from the sources too.
const SCRIPT = new URL("../../../dist/stores/views/background-thread.js", import.meta.url);

export interface BackgroundWriter {
  /** One call at a time. */
  readonly advance: Views["advance"];
  close(): Promise<void>;
}

/** Writes to the views on another core, which is half the work of catching up. */
export function writeInBackground(filePrefix: string): BackgroundWriter {
  const worker = new Worker(SCRIPT, { workerData: filePrefix, execArgv: [] });
  const ended = once(worker, "exit");
  const failed = ended.then(() => Promise.reject(new Error("The projections' writer stopped.")));
  let fail: (error: unknown) => void = () => {};
  failed.catch((error) => fail(error));
  return {
    advance: (...step) =>
      new Promise((resolve, reject) => {
        fail = reject;
        if (worker.threadId < 0) return void failed.catch(reject);
        worker.once("message", (problem: Problem | null) =>
          problem ? reject(new LedgerError(problem.code, problem.message)) : resolve(),
        );
        worker.postMessage(step);
      }),
    async close() {
      worker.postMessage(null);
      await ended.catch(() => {});
    },
  };
}
