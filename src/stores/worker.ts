// The one way to use a worker thread: calls to an object that lives there, on another core and off the event loop.
import { Worker } from "node:worker_threads";
import { LedgerError, messageOf, type Problem } from "../domain/errors.js";

export type Answer = { readonly result: unknown } | { readonly problem: Problem };

type Methods<Target> = { [Name in keyof Target]-?: Extract<Target[Name], (...values: never[]) => unknown> };

export interface InWorker<Target> {
  /** Calls are made one at a time, in order. If the worker ends meanwhile, the outcome is unknown. */
  call<Name extends keyof Target>(
    method: Name,
    ...values: Parameters<Methods<Target>[Name]>
  ): Promise<Awaited<ReturnType<Methods<Target>[Name]>>>;
  hasEnded(): boolean;
  /** Ends the worker once it has answered every call and closed its object. */
  close(): Promise<void>;
  terminate(): Promise<void>;
}

/** By way of the package's root, so that a built file is found from the sources too. */
export const builtFile = (module: string): URL => new URL(`../../dist/${module}`, import.meta.url);

/** A larger space for new objects, as by default, makes a scan no quicker and only adds to its memory. */
const resourceLimits = { maxYoungGenerationSizeMb: 48 };

/** Makes `factory(...values)`, an export of `module`, in a new worker. An idle worker keeps no process alive. */
export function startWorker<Target>(module: string, factory: string, ...values: unknown[]): InWorker<Target> {
  const workerData = { url: builtFile(module).href, factory, values };
  const worker = new Worker(builtFile("stores/worker-main.js"), { workerData, execArgv: [], resourceLimits });
  const waiting: ((answer: Answer) => void)[] = [];
  let cause = "it was closed";
  let closing = false;
  let farewell: Answer | undefined;
  worker.on("message", (answer: Answer) => {
    waiting.shift()?.(answer);
    if (waiting.length === 0 && !closing) worker.unref();
  });
  worker.on("error", (error) => (cause = messageOf(error))).unref();
  const ended = new Promise((resolve) => worker.once("exit", resolve)).then(() => {
    farewell = { problem: { code: "STORE_UNAVAILABLE", message: `A worker ended (${cause}). Try again.` } };
    for (const settle of waiting.splice(0)) settle(farewell);
  });
  function post(message: unknown[]): void {
    worker.postMessage(message);
    worker.ref();
  }

  return {
    async call(...message): Promise<never> {
      post(message);
      const answer = farewell ?? (await new Promise<Answer>((settle) => waiting.push(settle)));
      if ("result" in answer) return answer.result as never;
      throw new LedgerError(answer.problem.code, answer.problem.message, answer.problem.path);
    },
    hasEnded: () => farewell !== undefined,
    close() {
      closing = true;
      post(["close"]);
      return ended;
    },
    terminate: () => worker.terminate().then(() => ended),
  };
}
