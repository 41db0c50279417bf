import { LedgerError, refuse } from "../domain/errors.js";
import type { Data } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import { hardStopFile, isHardStopped } from "../handlers/hard-stop.js";
import { castBrief, companyOf, completeBrief } from "./brief.js";
import type { Config } from "./config.js";
import { drive, type Venue } from "./drive.js";
import type { Convening, RunOptions, RunResult } from "./run.js";
import { createSlots } from "./slots.js";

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
  const [slots, rooms] = [createSlots(concurrency), createSlots(concurrency)];
  let opening: Promise<Venue> | undefined;
  const venue = (): Promise<Venue> => {
    opening ??= companyOf(config, engine.settings).then((company) => ({
      ...company,
      engine,
      slots,
      rooms,
      concurrency,
    }));
    return opening;
  };
  const prepare: Runner["prepare"] = async (data, chair) =>
    completeBrief(await venue(), chair === undefined ? data : { ...data, chair });
  return {
    prepare,
    check: async (data) => void (await castBrief(await venue(), data)),
    async run({ data, ...envelope }, options) {
      refuseUnderHardStop();
      const brief = await prepare(data, options.chair);
      const reply = await engine.send({ ...envelope, type: "convene", data: brief }, options.sender);
      if (!reply.ok) throw new LedgerError(reply.error.code, reply.error.message, reply.error.path);
      return drive(await venue(), reply.threadId, options);
    },
    resume: async (threadId, options) => drive(await venue(), threadId, options),
  };
}
