import { refuse } from "../domain/errors.js";
import type { Engine } from "../handlers/commands/engine.js";
import type { Config } from "../runner/config.js";
import { type Councils, runCouncils } from "../runner/councils.js";
import { CALLER, createRunner, type Offer } from "../runner/runner.js";
import { dailyCap } from "./daily-cap.js";
import { announceRunner } from "./presence.js";

interface CouncilRunner {
  readonly offer: Offer;
  /** Runs every council convened with `run: true`, within its planner's cap, until `stop` aborts. */
  run(options: Pick<Councils, "via" | "note" | "onProgress">, stop: AbortSignal): Promise<void>;
}

/** What `--run` adds to a server or a worker. `engine` must count spending, as one from `withAdmission` does. */
export function councilRunner(engine: Engine, config: Config): CouncilRunner {
  if (config.chair === CALLER)
    refuse("INVALID_CONFIG", `With --run there is no "${CALLER}" to chair. Configure a model as the chair, or none.`);
  const runner = createRunner(engine, config);
  const cap = dailyCap(engine.store, config);
  return {
    offer: runner.offered(),
    async run(options, stop) {
      const announcing = announceRunner(engine.store, stop);
      await runCouncils({ ...options, engine, runner, capPassed: ({ facts }) => cap.passed(facts) }, stop);
      await announcing;
    },
  };
}
