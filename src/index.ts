import { type AuditMethods, auditMethods } from "./audit/library.js";
import type { Envelope, Reply, Sender } from "./domain/command.js";
import { refuse } from "./domain/errors.js";
import type { LedgerEvent } from "./domain/facts.js";
import type { Tasks } from "./domain/task.js";
import { type Rebuilt, rebuild } from "./handlers/projections.js";
import { type QueryMethods, queryMethods } from "./handlers/queries/library.js";
import { listThreads } from "./handlers/queries/list.js";
import { logLines } from "./handlers/queries/log.js";
import { readRecord } from "./handlers/queries/records.js";
import { type Replayed, replay } from "./handlers/queries/replay.js";
import { readTasks } from "./handlers/queries/tasks.js";
import { openEngine, storeLocation } from "./open.js";
import type { Filter } from "./projections/filters.js";
import type { ConsultationRecord } from "./projections/record-schema.js";
import type { Summary } from "./projections/summary.js";
import { type ResearchMethods, researchMethods } from "./research/library.js";
import type { Config } from "./runner/config.js";
import { type RunnerMethods, runnerMethods } from "./runner/library.js";
import { withAdmission } from "./service/admission.js";
import { type Gate, gateOn } from "./service/gate.js";

export { type Bundle, type Checkpoint, type Verified, verifyBundle } from "./audit/library.js";
export { type ErrorCode, LedgerError } from "./domain/errors.js";
export type { Task } from "./domain/task.js";
export type { Calibrated, CalibrateOptions, Study, StudyOptions } from "./research/library.js";
export type { Progress, RunResult } from "./runner/run.js";
export type { Config, ConsultationRecord, Envelope as Command, Filter, LedgerEvent, Reply, Summary, Tasks };

export interface LedgerOptions extends Config {
  /** A file path, `:memory:`, `postgres://…` or `esdb://…`. It defaults to `COUNCIL_STORE`, else `.council/ledger.db`. */
  readonly store?: string;
}

/** `send` resolves to a reply whatever happens. The other methods reject with a `LedgerError`. */
export interface Ledger extends AuditMethods, QueryMethods, RunnerMethods, ResearchMethods {
  send(command: Envelope): Promise<Reply>;
  /** Uses a `go`. It resolves once for a thread, and only then may the action go ahead. */
  redeem(threadId: string, action: string | object, options?: { actor?: string }): Promise<void>;
  next(threadId: string, options?: { at?: number }): Promise<Tasks>;
  record(threadId: string, options?: { at?: number }): Promise<ConsultationRecord>;
  list(filter?: Filter): Promise<Summary[]>;
  log(threadId?: string): AsyncIterable<LedgerEvent>;
  replay(threadId?: string): Promise<Replayed>;
  rebuild(): Promise<Rebuilt>;
  readonly gate: Gate;
  /** Waits for the commands under way. */
  close(): Promise<void>;
}

const sender: Sender = { via: "library", role: "principal" };

export async function openLedger({ store, ...settings }: LedgerOptions = {}): Promise<Ledger> {
  // A misspelt key would leave the operator's bar off without a word.
  const { policy, routing, actions, ...others } = settings;
  if (Object.keys(others).length > 0) (await import("./runner/config.js")).checkConfig(others);
  const engine = withAdmission(await openEngine(storeLocation(store), "create", settings), () => settings);
  const running = runnerMethods(engine, settings);
  return {
    send: (command) => engine.send(command, sender),
    async redeem(threadId, action, options) {
      const reply = await engine.send({ type: "redeem", threadId, actor: options?.actor, data: { action } }, sender);
      if (!reply.ok) refuse(reply.error.code, reply.error.message, reply.error.path);
    },
    next: (threadId, options) => readTasks(engine, threadId, options?.at),
    record: (threadId, options) => readRecord(engine, threadId, options?.at),
    list: async (filter = {}) => (await Array.fromAsync(listThreads(engine, filter))).flat(),
    async *log(threadId) {
      for await (const lines of logLines(engine, threadId)) for (const line of lines) yield JSON.parse(line);
    },
    replay: (threadId) => replay(engine, threadId),
    rebuild: () => rebuild(engine),
    close: () => engine.close(),
    ...auditMethods(engine),
    ...queryMethods(engine),
    ...running,
    gate: gateOn(engine, running, sender),
    ...researchMethods(engine),
  };
}
