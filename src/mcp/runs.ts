import { type ChildProcess, fork } from "node:child_process";
import { addAbortListener, EventEmitter } from "node:events";
import { LedgerError, type Problem, refuse } from "../domain/errors.js";
import { IN_MEMORY } from "../open.js";
import type { Config } from "../runner/config.js";
import type { Convening, RunResult } from "../runner/run.js";
import type { Call } from "./tool.js";

/** With no `convening`, the thread is resumed. */
export interface RunRequest {
  readonly threadId: string;
  readonly convening: Convening | undefined;
  readonly chair: string | undefined;
}

/** The store's address travels here, since a process's arguments are public and it may hold a password. */
export type ToHost = { readonly run: number } & (
  | { readonly kind: "start"; readonly request: RunRequest; readonly location: string; readonly config: Config }
  | { readonly kind: "stop" }
);

export type FromHost = { readonly run: number } & (
  | { readonly kind: "progress"; readonly message: string }
  | { readonly kind: "ended"; readonly result: RunResult }
  | { readonly kind: "failed"; readonly problem: Problem }
);

export interface Runs {
  /**
   * Starts a run, or joins the one under way on this thread, and passes its progress on. Resolves to nothing if it is
   * still going after `waitMs`. That time counts only once the run has begun, so a bad brief is always heard of.
   */
  follow(request: RunRequest, call: Pick<Call, "cancelled" | "report">, waitMs: number): Promise<RunResult | undefined>;
  /** Ends all waiting. The runs themselves go on. */
  detach(): void;
}

interface Run {
  readonly request: RunRequest;
  readonly host: Promise<ChildProcess>;
  begun: boolean;
}

const HOST_GONE: Problem = {
  code: "RUN_FAILED",
  message: "The process that ran the council ended. To go on, call council_run with the threadId alone.",
};
const CANCELLED: Problem = { code: "RUN_FAILED", message: "The run was cancelled. The thread stays open." };

export function createRuns(location: string, config: Config): Runs & { close(): Promise<void> } {
  const runs = new Map<number, Run>();
  const hostEvents = new EventEmitter<{ message: [FromHost]; detach: [] }>().setMaxListeners(0);
  let host: Promise<ChildProcess> | undefined;
  let started = 0;
  let detached = false;

  function receive(message: FromHost): void {
    const run = runs.get(message.run);
    if (run) run.begun = true;
    if (message.kind !== "progress") runs.delete(message.run);
    hostEvents.emit("message", message);
  }

  function startHost(): Promise<ChildProcess> {
    const child = fork(new URL("./run-host.js", import.meta.url), { detached: true, stdio: "ignore", execArgv: [] });
    const ready = new Promise<ChildProcess>((resolve) => {
      const onGone = (): void => {
        if (host === ready) host = undefined;
        for (const [run, owner] of runs) if (owner.host === ready) receive({ kind: "failed", run, problem: HOST_GONE });
        resolve(child);
      };
      child.on("message", (message: FromHost | "ready") => (message === "ready" ? resolve(child) : receive(message)));
      child.on("error", onGone).on("disconnect", onGone).unref();
    });
    return ready;
  }

  // A message that cannot be sent means that the host is gone, which fails its runs.
  const send = (to: Promise<ChildProcess>, message: ToHost): void =>
    void to.then((child) => child.send(message, () => {}));

  function runFor(request: RunRequest): number {
    const joined = !request.convening && [...runs].find(([, run]) => run.request.threadId === request.threadId);
    if (joined) {
      const [run, { request: first }] = joined;
      if (request.chair === undefined || request.chair === first.chair) return run;
      refuse("CANNOT_RUN", "This thread is running with another chair. Leave chair out to wait for it.", "chair");
    }
    if (location === IN_MEMORY)
      refuse("CANNOT_RUN", "Runs need a store on disk. Start the server with another --store.");
    host ??= startHost();
    runs.set(++started, { request, host, begun: false });
    send(host, { kind: "start", run: started, request, location, config });
    return started;
  }

  return {
    async follow(request, { cancelled, report }, waitMs) {
      cancelled.throwIfAborted();
      const id = runFor(request);
      const run = runs.get(id) as Run;
      const { promise, resolve, reject } = Promise.withResolvers<RunResult | undefined>();
      let due = detached;
      const onDue = (): void => {
        due = true;
        if (run.begun) resolve(undefined);
      };
      const onMessage = (message: FromHost): void => {
        if (message.run !== id) return;
        if (message.kind === "ended") resolve(message.result);
        else if (message.kind === "failed")
          reject(new LedgerError(message.problem.code, message.problem.message, message.problem.path));
        else {
          report(message.message);
          if (due) resolve(undefined);
        }
      };
      using _timer = setTimeout(onDue, detached ? 0 : waitMs);
      using _onCancel = addAbortListener(cancelled, () => {
        // It counts as over at once, so that the next call starts afresh and does not join a run that is ending.
        send(run.host, { kind: "stop", run: id });
        receive({ kind: "failed", run: id, problem: CANCELLED });
      });
      hostEvents.on("message", onMessage).on("detach", onDue);
      return await promise.finally(() => hostEvents.off("message", onMessage).off("detach", onDue));
    },
    detach() {
      detached = true;
      hostEvents.emit("detach");
    },
    async close() {
      const child = await host;
      if (child?.connected) child.disconnect();
    },
  };
}
