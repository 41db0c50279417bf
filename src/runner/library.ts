import type { Data } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import type { Config } from "./config.js";
import type { Convening, RunOptions, RunResult } from "./run.js";
import type { Runner } from "./runner.js";

export type ResumeOptions = Omit<RunOptions, "sender" | "capPassed">;

export interface RunnerMethods {
  /** Convenes a council on a brief, which is any `convene` payload, and has models deliberate. */
  run(brief: Data, options?: ResumeOptions & Omit<Convening, "data">): Promise<RunResult>;
  /** Makes the calls that an open thread still needs. */
  resume(threadId: string, options?: ResumeOptions): Promise<RunResult>;
}

const sender = { via: "library", role: "principal" } as const;

export function runnerMethods(engine: Engine, config: Config = {}): RunnerMethods {
  let loading: Promise<Runner> | undefined;
  const load = async (): Promise<Runner> =>
    (await import("./runner.js")).createRunner(engine, (await import("./config.js")).checkConfig(config));
  const runner = (): Promise<Runner> => (loading ??= load());
  return {
    run: async (data, { signal, onProgress, chair, maxCost, ...envelope } = {}) =>
      (await runner()).run({ ...envelope, data }, { sender, signal, onProgress, chair, maxCost }),
    resume: async (threadId, options) => (await runner()).resume(threadId, { ...options, sender }),
  };
}
