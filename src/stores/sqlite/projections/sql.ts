import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { LedgerError, messageOf, refuse } from "../../../domain/errors.js";
import { type SqlRows, type SqlValue, sqlTimedOut } from "../../projections.js";
import { type Answer, builtFile } from "../../worker.js";
import { checkStatement } from "./statement.js";

export interface SqlRequest {
  /** The projections' file, or a copy of those in memory. */
  readonly source: string | Buffer;
  readonly statement: string;
  readonly parameters: readonly SqlValue[];
}

/** Kept for the next statement, since a process takes longer to start than most queries do. It ends with this one. */
let idle: ChildProcess | undefined;

async function takeProcess(): Promise<ChildProcess> {
  const kept = idle?.connected ? idle : undefined;
  idle = undefined;
  const child =
    kept ??
    fork(builtFile("stores/sqlite/projections/sql-process.js"), {
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    }).on("error", () => {});
  // While a statement runs, its timer keeps this process alive.
  child.unref();
  child.channel?.unref();
  if (!kept) await ask(child, "next", 60_000);
  return child;
}

async function ask(child: ChildProcess, request: SqlRequest | "next", timeoutMs: number): Promise<Answer | "late"> {
  const settled = new AbortController();
  const { signal } = settled;
  try {
    child.send(request);
    return await Promise.race([
      once(child, "message", { signal }).then(([answer]) => answer as Answer),
      once(child, "exit", { signal }).then(() => Promise.reject(new Error("its process ended"))),
      sleep(Math.max(0, timeoutMs), "late" as const, { signal }),
    ]);
  } catch (error) {
    return refuse("STORE_UNAVAILABLE", `The query could not finish (${messageOf(error)}). Ask for less at once.`);
  } finally {
    settled.abort();
  }
}

/** The time that the caller takes between batches does not count against the statement. */
export async function* runSql(request: SqlRequest, timeoutMs: number): AsyncGenerator<SqlRows> {
  checkStatement(request.statement, request.parameters);
  const child = await takeProcess();
  let [left, ended] = [timeoutMs, false];
  try {
    for (let next: SqlRequest | "next" = request; !ended; next = "next") {
      const start = performance.now();
      const answer = await ask(child, next, left);
      left -= performance.now() - start;
      if (answer === "late") throw sqlTimedOut(timeoutMs);
      ended = !("result" in answer && answer.result);
      if ("problem" in answer) throw new LedgerError(answer.problem.code, answer.problem.message, answer.problem.path);
      if (!ended) yield answer.result as SqlRows;
    }
  } finally {
    if (ended && !idle) idle = child;
    else child.kill("SIGKILL");
  }
}
