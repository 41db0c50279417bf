// The process in which a server's councils run. A client that leaves soon kills its server, and calls that are
// already paid for would die with it. This process ends once the server is gone and its last run is over.
import { problemOf } from "../domain/errors.js";
import type { Engine } from "../handlers/commands/engine.js";
import { openEngine } from "../open.js";
import { createRunner, type Progress, type Runner, type RunResult } from "../runner/runner.js";
import { withAdmission } from "../service/admission.js";
import { dailyCap } from "../service/daily-cap.js";
import type { FromHost, ToHost } from "./runs.js";
import { asPlanner } from "./tool.js";

type Start = Extract<ToHost, { kind: "start" }>;

const running = new Map<number, AbortController>();
let opened: Promise<{ engine: Engine; runner: Runner }> | undefined;

// With a callback, a server that has gone is no error.
const tell = (message: FromHost): void => void process.send?.(message, () => {});

async function open({ location, config }: Start): Promise<{ engine: Engine; runner: Runner }> {
  const engine = withAdmission(await openEngine(location, "create", config), () => config);
  return { engine, runner: createRunner(engine, config) };
}

async function carryOut(start: Start, signal: AbortSignal): Promise<RunResult> {
  opened = opened?.catch(() => open(start)) ?? open(start);
  const { engine, runner } = await opened;
  const { run, request } = start;
  const onProgress = ({ kind, message }: Progress): void => {
    if (kind !== "text") tell({ kind: "progress", run, message });
  };
  const cap = dailyCap(engine.store, start.config);
  const options = {
    sender: asPlanner,
    chair: request.chair,
    signal,
    onProgress,
    capPassed: () => cap.passed(asPlanner),
  };
  if (request.convening && cap.applies(asPlanner))
    await cap.admit(asPlanner, await runner.estimate(await runner.prepare(request.convening.data, request.chair)));
  return request.convening ? runner.run(request.convening, options) : runner.resume(request.threadId, options);
}

async function endIfIdle(): Promise<void> {
  if (process.connected || running.size > 0) return;
  await opened?.then(({ engine }) => engine.close()).catch(() => {});
  process.exit();
}

process.on("message", async (message: ToHost) => {
  const { run } = message;
  if (message.kind === "stop") return running.get(run)?.abort();
  const controller = new AbortController();
  running.set(run, controller);
  try {
    tell({ kind: "ended", run, result: await carryOut(message, controller.signal) });
  } catch (error) {
    tell({ kind: "failed", run, problem: problemOf(error) });
  }
  running.delete(run);
  await endIfIdle();
});
process.on("disconnect", endIfIdle);
process.once("SIGTERM", () => {
  for (const controller of running.values()) controller.abort();
  if (process.connected) process.disconnect?.();
});
// Messages that came before this could be lost.
process.send?.("ready", () => {});
await endIfIdle();
