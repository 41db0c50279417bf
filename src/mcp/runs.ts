import { type ChildProcess, fork } from "node:child_process";
import { EventEmitter } from "node:events";
import { LedgerError, type Problem, refuse } from "../domain/errors.js";
import type { Config } from "../runner/config.js";
import type { RunResult } from "../runner/run.js";
import { IN_MEMORY } from "../stores/open.js";
import type { FromHost, Order, ToHost } from "./run-messages.js";
import type { Call } from "./tool.js";

export interface Runs {
  /**
   * Starts a run, or joins the one under way on this thread, and passes its progress on. Resolves to nothing if it is
   * still going after `waitMs`. That time counts only once the run has begun, so a bad brief is always heard of.
   */
  attend(order: Order, call: Pick<Call, "cancelled" | "report">, waitMs: number): Promise<RunResult | undefined>;
  /** Ends all waiting. The runs themselves go on. */
  leave(): void;
}

interface Run {
  readonly order: Order;
  readonly host: Promise<ChildProcess>;
  begun: boolean;
}

const lost: Problem = {
  code: "RUN_FAILED",
  message: "The process that ran the council ended. To go on, call council_run with the threadId alone.",
};

export function createRuns(location: string, config: Config): Runs & { close(): Promise<void> } {
  const runs = new Map<number, Run>();
  const news = new EventEmitter<{ message: [FromHost]; leave: [] }>().setMaxListeners(0);
  let host: Promise<ChildProcess> | undefined;
  let started = 0;
  let left = false;

  function hear(message: FromHost): void {
    const run = runs.get(message.run);
    if (run) run.begun = true;
    if (message.kind !== "progress") runs.delete(message.run);
    news.emit("message", message);
  }

  function startHost(): Promise<ChildProcess> {
    const child = fork(new URL("./run-host.js", import.meta.url), { detached: true, stdio: "ignore", execArgv: [] });
    const ready = new Promise<ChildProcess>((resolve) => {
      const onGone = (): void => {
        if (host === ready) host = undefined;
        for (const [run, owner] of runs) if (owner.host === ready) hear({ kind: "failed", run, problem: lost });
        resolve(child);
      };
      child.on("message", (message: FromHost | "ready") => (message === "ready" ? resolve(child) : hear(message)));
      child.on("error", onGone).on("disconnect", onGone).unref();
    });
    return ready;
  }

  // A message that cannot be sent means that the host is gone, which fails its runs.
  const send = (to: Promise<ChildProcess>, message: ToHost): void =>
    void to.then((child) => child.send(message, () => {}));

  function runFor(order: Order): number {
    const joined = !order.convening && [...runs].find(([, run]) => run.order.threadId === order.threadId);
    if (joined) {
      const [run, { order: first }] = joined;
      if (order.chair === undefined || order.chair === first.chair) return run;
      refuse("CANNOT_RUN", "This thread is running with another chair. Leave chair out to wait for it.", "chair");
    }
    if (location === IN_MEMORY)
      refuse("CANNOT_RUN", "Runs need a store on disk. Start the server with another --store.");
    host ??= startHost();
    runs.set(++started, { order, host, begun: false });
    send(host, { kind: "start", run: started, order, location, config });
    return started;
  }

  return {
    attend: (order, { cancelled, report }, waitMs) =>
      new Promise((resolve, reject) => {
        cancelled.throwIfAborted();
        const id = runFor(order);
        const run = runs.get(id) as Run;
        let due = left;
        const stop = (): void => {
          // It counts as over at once, so that the next call starts afresh and does not join a run that is ending.
          send(run.host, { kind: "stop", run: id });
          hear({
            kind: "failed",
            run: id,
            problem: { code: "RUN_FAILED", message: "The run was cancelled. The thread stays open." },
          });
        };
        const settle = (outcome: RunResult | LedgerError | undefined): void => {
          clearTimeout(timer);
          news.off("message", onMessage).off("leave", onDue);
          cancelled.removeEventListener("abort", stop);
          if (outcome instanceof LedgerError) reject(outcome);
          else resolve(outcome);
        };
        const onDue = (): void => {
          due = true;
          if (run.begun) settle(undefined);
        };
        const onMessage = (message: FromHost): void => {
          if (message.run !== id) return;
          if (message.kind === "ended") settle(message.result);
          else if (message.kind === "failed")
            settle(new LedgerError(message.problem.code, message.problem.message, message.problem.path));
          else {
            report(message.message);
            if (due) settle(undefined);
          }
        };
        const timer = setTimeout(onDue, left ? 0 : waitMs);
        news.on("message", onMessage).on("leave", onDue);
        cancelled.addEventListener("abort", stop);
      }),
    leave() {
      left = true;
      news.emit("leave");
    },
    async close() {
      const child = await host;
      if (child?.connected) child.disconnect();
    },
  };
}
