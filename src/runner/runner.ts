import { refuse } from "../domain/errors.js";
import type { Data } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/engine.js";
import type { Config } from "./config.js";
import type { Convening, RunOptions, RunResult } from "./run.js";

export { CALLER, type Convening, type Progress, type RunOptions, type RunResult } from "./run.js";

/** Methods reject with a `LedgerError`: `CANNOT_RUN` for an unknown name or a missing key, or the engine's refusal. */
export interface Runner {
  /** Resolves if this convene payload, as it stands, could be run here. It calls nothing and writes nothing. */
  check(data: Data): Promise<void>;
  /** Fills in the roster from the configuration where the brief has none, checks it, convenes and runs. */
  run(convening: Convening, options: RunOptions): Promise<RunResult>;
  /** Makes the calls that a thread still needs. If another runner holds the thread, it waits for that one. */
  resume(threadId: string, options: RunOptions): Promise<RunResult>;
}

/** All the councils of one runner share its concurrency limit. */
export function createRunner(_engine: Engine, _config: Config): Runner {
  const notYet = async (): Promise<never> => refuse("CANNOT_RUN", "This version cannot call models yet.");
  return { check: notYet, run: notYet, resume: notYet };
}
