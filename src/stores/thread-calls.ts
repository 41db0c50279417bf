// Calls to an object that lives on another thread, and so works on another core and off the event loop.
import { on } from "node:events";
import { type MessagePort, parentPort, Worker } from "node:worker_threads";
import { LedgerError, messageOf, type Problem, problemOf } from "../domain/errors.js";

type Answer = { readonly result: unknown } | { readonly problem: Problem };

export interface Calls<Method extends string> {
  /** Calls are made one at a time, in order. If the thread ends meanwhile, the outcome is unknown. */
  call<Result>(method: Method, ...values: unknown[]): Promise<Result>;
  hasEnded(): boolean;
  /** Ends the thread once it has answered every call. */
  close(): Promise<void>;
}

/** Starts a thread on `script`, which is named from `dist` and must run `answerCalls`. */
export function callsTo<Method extends string>(script: string, workerData: unknown): Calls<Method> {
  // By way of the package's root, so that it is found from the sources too.
  const worker = new Worker(new URL(`../../dist/${script}`, import.meta.url), { workerData, execArgv: [] });
  const waiting: ((answer: Answer) => void)[] = [];
  let cause = "it was closed";
  let farewell: Answer | undefined;
  worker.on("message", (answer: Answer) => waiting.shift()?.(answer));
  worker.on("error", (error) => (cause = messageOf(error)));
  const ended = new Promise((resolve) => worker.once("exit", resolve)).then(() => {
    farewell = {
      problem: { code: "STORE_UNAVAILABLE", message: `A background thread ended (${cause}). Try again.` },
    };
    for (const settle of waiting.splice(0)) settle(farewell);
  });

  return {
    async call<Result>(...message: unknown[]) {
      worker.postMessage(message);
      const answer = farewell ?? (await new Promise<Answer>((settle) => waiting.push(settle)));
      if ("problem" in answer) throw new LedgerError(answer.problem.code, answer.problem.message);
      return answer.result as Result;
    },
    hasEnded: () => farewell !== undefined,
    close() {
      worker.postMessage(["close"]);
      return ended;
    },
  };
}

export async function answerCalls(target: { close(): unknown }): Promise<void> {
  const port = parentPort as MessagePort;
  for await (const [[method, ...values]] of on(port, "message")) {
    if (method === "close") break;
    const work: (...values: unknown[]) => Promise<unknown> = Reflect.get(target, method);
    const answer: Answer = await work(...values).then(
      (result) => ({ result }),
      (error) => ({ problem: problemOf(error) }),
    );
    port.postMessage(answer);
  }
  await target.close();
}
