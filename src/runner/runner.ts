import { LedgerError, refuse } from "../domain/errors.js";
import type { Data } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import { hardStopFile, isHardStopped } from "../handlers/hard-stop.js";
import { completeBrief, loadCatalog, seatsFor } from "./brief.js";
import type { Config } from "./config.js";
import { drive, type RunnerContext } from "./drive.js";
import type { Convening, RunOptions, RunResult } from "./run.js";
import { createSemaphore } from "./semaphore.js";

export { CALLER, type Convening, type Progress, type RunOptions, type RunResult } from "./run.js";

/** Methods reject with a `LedgerError`: `CANNOT_RUN` for an unknown name or a missing key, or the engine's refusal. */
export interface Runner {
  /** Resolves if this convene payload, as it stands, could be run here. It calls nothing and writes nothing. */
  check(data: Data): Promise<void>;
  /** The brief as `run` would convene it: checked, and with what the configuration knows of its roster. */
  prepare(data: Data, chair?: string): Promise<Data>;
  /** Prepares a brief, convenes it and runs it. */
  run(convening: Convening, options: RunOptions): Promise<RunResult>;
  /** Makes the calls that a thread still needs. If another runner holds the thread, it waits for that one. */
  resume(threadId: string, options: RunOptions): Promise<RunResult>;
}

export const DEFAULT_CONCURRENCY = 8;

function refuseUnderHardStop(): void {
  if (isHardStopped())
    refuse("CANNOT_RUN", `The kill switch is on, so no council is convened. Remove ${hardStopFile()} first.`);
}

/** All the councils of one runner share its concurrency limit. */
export function createRunner(engine: Engine, config: Config): Runner {
  const concurrency = config.concurrency ?? DEFAULT_CONCURRENCY;
  const [callSlots, councilSlots] = [createSemaphore(concurrency), createSemaphore(concurrency)];
  let opening: Promise<RunnerContext> | undefined;
  const context = (): Promise<RunnerContext> => {
    opening ??= loadCatalog(config, engine.settings).then((catalog) => ({
      ...catalog,
      engine,
      callSlots,
      councilSlots,
      concurrency,
    }));
    return opening;
  };
  const prepare: Runner["prepare"] = async (data, chair) =>
    completeBrief(await context(), chair === undefined ? data : { ...data, chair });
  return {
    prepare,
    check: async (data) => void (await seatsFor(await context(), data)),
    async run({ data, ...envelope }, options) {
      refuseUnderHardStop();
      const brief = await prepare(data, options.chair);
      const reply = await engine.send({ ...envelope, type: "convene", data: brief }, options.sender);
      if (!reply.ok) throw new LedgerError(reply.error.code, reply.error.message, reply.error.path);
      return drive(await context(), reply.threadId, options);
    },
    resume: async (threadId, options) => drive(await context(), threadId, options),
  };
}
