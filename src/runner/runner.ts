import { LedgerError, listed, refuse } from "../domain/errors.js";
import type { Data } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import { hardStopFile, isHardStopped } from "../handlers/hard-stop.js";
import { refuseUnpriced } from "./ask.js";
import { completeBrief, estimateBrief, loadCatalog } from "./brief.js";
import type { Config } from "./config.js";
import { drive, type RunnerContext } from "./drive.js";
import type { Estimate } from "./estimate.js";
import { configuredNames, definitionOf, modelId } from "./models.js";
import type { Convening, RunOptions, RunResult } from "./run.js";
import { createSemaphore } from "./semaphore.js";

export { CALLER, type Convening, type Progress, type RunOptions, type RunResult } from "./run.js";

/** Methods reject with a `LedgerError`: `CANNOT_RUN` for an unknown name or a missing key, or the engine's refusal. */
export interface Runner {
  readonly concurrency: number;
  /** The one check of whether a brief can be run here. It gives the brief with the configured roster, and pays nothing. */
  prepare(data: Data, chair?: string): Promise<Data>;
  /** What a prepared brief is likely to take. */
  estimate(data: Data): Promise<Estimate>;
  /** The configured models, for a person to choose from. It holds no address or key. */
  offered(): Offer;
  /** Prepares a brief, convenes it and runs it. */
  run(convening: Convening, options: RunOptions): Promise<RunResult>;
  /** Makes the calls that a thread still needs. If another runner holds the thread, it waits for that one. */
  resume(threadId: string, options: RunOptions): Promise<RunResult>;
  /** As `resume`, but it resolves to nothing if another runner holds the thread. */
  resumeIfFree(threadId: string, options: RunOptions): Promise<RunResult | undefined>;
}

export interface Offer {
  readonly models: readonly { readonly name: string; readonly model: string; readonly family: string | null }[];
  readonly members: readonly string[];
  readonly chair: string | null;
}

function offerOf(config: Config): Offer {
  const { members = [], chair = null } = config;
  const models = configuredNames(config).flatMap((name) => {
    const definition = definitionOf(config, name);
    return definition ? { name, model: modelId(name, definition), family: definition.family ?? null } : [];
  });
  return { models, members, chair };
}

export function refuseUnlimitable({ unpriced }: Estimate): void {
  if (unpriced.length > 0) refuseUnpriced(listed([...unpriced]));
}

const DEFAULT_CONCURRENCY = 8;

/** All the councils of one runner share its concurrency limit. */
export function createRunner(engine: Engine, config: Config): Runner {
  const concurrency = config.concurrency ?? DEFAULT_CONCURRENCY;
  const shared = {
    engine,
    concurrency,
    callSlots: createSemaphore(concurrency),
    councilSlots: createSemaphore(concurrency),
  };
  let opening: Promise<RunnerContext> | undefined;
  const context = (): Promise<RunnerContext> =>
    (opening ??= loadCatalog(config, engine.settings).then((catalog) => ({ ...catalog, ...shared })));
  const prepare: Runner["prepare"] = async (data, chair) =>
    completeBrief(await context(), chair === undefined ? data : { ...data, chair });
  const estimate: Runner["estimate"] = async (data) => estimateBrief(await context(), data);
  const resume: Runner["resume"] = async (threadId, options) =>
    (await drive(await context(), threadId, options, true)) as RunResult;
  return {
    ...{ concurrency, prepare, estimate, resume },
    offered: () => offerOf(config),
    async run({ data, ...envelope }, options) {
      if (isHardStopped())
        refuse("CANNOT_RUN", `The kill switch is on, so no council is convened. Remove ${hardStopFile()} first.`);
      const brief = await prepare(data, options.chair);
      if (options.maxCost !== undefined) refuseUnlimitable(await estimate(brief));
      const reply = await engine.send({ ...envelope, type: "convene", data: brief }, options.sender);
      if (!reply.ok) throw new LedgerError(reply.error.code, reply.error.message, reply.error.path);
      return resume(reply.threadId, options);
    },
    resumeIfFree: async (threadId, options) => drive(await context(), threadId, options, false),
  };
}
