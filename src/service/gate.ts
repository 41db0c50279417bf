import type { Envelope, Reply, Sender } from "../domain/command.js";
import { LedgerError, refuse } from "../domain/errors.js";
import type { Data } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import { readRecord } from "../handlers/queries/records.js";
import type { ConsultationRecord } from "../projections/record-schema.js";
import { clearanceWords } from "../projections/wording.js";
import type { RunnerMethods } from "../runner/library.js";
import { expire } from "./expiry.js";
import { clearanceWaiter } from "./wait.js";

export interface GateOptions {
  /** Gives up the run or the wait. The function is then not called. */
  readonly signal?: AbortSignal | undefined;
  /** Told once if a person must rule, so that you can ask one. */
  readonly onAwaiting?: ((record: ConsultationRecord) => void) | undefined;
}

/**
 * Convenes a council on `brief.action`, waits for its clearance, redeems it, and only then calls `act`. It rejects
 * with `NOT_CLEARED` where the answer is no. The council runs here, or with `run: true` on a server.
 */
export type Gate = <Result>(
  brief: Data,
  act: (record: ConsultationRecord) => Result,
  options?: GateOptions,
) => Promise<Awaited<Result>>;

/** How often a wait looks at the clock and at whether a person is needed. */
const LOOK_MS = 1000;

export function gateOn(engine: Engine, { run }: Pick<RunnerMethods, "run">, sender: Sender): Gate {
  const awaitClearance = clearanceWaiter(engine.store);

  async function send(command: Envelope): Promise<Extract<Reply, { ok: true }>> {
    const reply = await engine.send(command, sender);
    if (reply.ok) return reply;
    throw new LedgerError(reply.error.code, reply.error.message, reply.error.path);
  }

  async function convene(data: Data, signal: AbortSignal | undefined): Promise<string> {
    if (data.run === true) return (await send({ type: "convene", data })).threadId;
    const { record, problem } = await run(data, { signal });
    signal?.throwIfAborted();
    if (record.status !== "open") return record.threadId;
    return refuse(problem?.code ?? "CANNOT_RUN", problem?.message ?? "A gate needs a model as its chair.");
  }

  async function settled(threadId: string, { signal, onAwaiting }: GateOptions): Promise<ConsultationRecord> {
    for (let waitMs = 0, told = false; ; waitMs = LOOK_MS) {
      const looking = new AbortController();
      using _timer = setTimeout(() => looking.abort(), waitMs);
      await awaitClearance(threadId, looking.signal);
      const record = await readRecord(engine, threadId);
      signal?.throwIfAborted();
      if (record.clearance !== "pending") return record;
      if (record.awaitingRuling && !told) onAwaiting?.(record);
      told ||= record.awaitingRuling;
      // There may be no server to do it.
      if (record.ruleBy && Date.parse(record.ruleBy) <= Date.now()) await expire(engine, threadId, sender.via);
    }
  }

  return async <Result>(
    brief: Data,
    act: (record: ConsultationRecord) => Result,
    options: GateOptions = {},
  ): Promise<Awaited<Result>> => {
    if (brief?.action == null) refuse("INVALID_COMMAND", "A gate needs the action that it guards.", "data.action");
    // If the caller changes its action meanwhile, the redeem below is refused.
    const data = structuredClone(brief);
    options.signal?.throwIfAborted();
    const threadId = await convene(data, options.signal);
    const record = await settled(threadId, options);
    if (record.clearance !== "go") refuse("NOT_CLEARED", `Thread ${threadId} is no-go. ${clearanceWords(record)}`);
    await send({ type: "redeem", threadId, data: { action: brief.action } });
    return await act(record);
  };
}
