// Runs auditors' statements. SQLite cannot be interrupted from Node, so a time limit needs a process that can be killed.
import { Worker } from "node:worker_threads";
import { problemOf } from "../../../domain/errors.js";
import type { SqlRows } from "../../projections.js";
import { Database, guarded } from "../connection.js";
import type { SqlRequest } from "./sql.js";
import { runStatement } from "./statement.js";

// If the parent dies while this thread is inside SQLite, nobody else would end the statement.
const watchdog = `setInterval(() => process.ppid !== ${process.ppid} && process.kill(process.pid, "SIGKILL"), 500)`;
new Worker(watchdog, { eval: true }).unref();

function* batchesOf({ source, statement, parameters }: SqlRequest): Generator<SqlRows> {
  const db = guarded("the projections", () => new Database(source, { readonly: true }));
  try {
    yield* runStatement(db, statement, parameters);
  } finally {
    db.close();
  }
}

let batches: Generator<SqlRows> | undefined;
process.on("message", (request: SqlRequest | "next") => {
  try {
    if (request !== "next") batches = batchesOf(request);
    process.send?.({ result: batches?.next().value });
  } catch (error) {
    process.send?.({ problem: problemOf(error) });
  }
});
