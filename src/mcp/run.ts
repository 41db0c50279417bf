import { z } from "zod";
import { envelopeSchema } from "../domain/command.js";
import { listed, problemOf, refuse } from "../domain/errors.js";
import { identifier } from "../domain/fields.js";
import type { Data } from "../domain/vocabulary.js";
import { plainJson } from "../handlers/commands/plain-json.js";
import { newThreadId } from "../handlers/commands/random.js";
import type { Config } from "../runner/config.js";
import type { RunResult } from "../runner/run.js";
import { fittedRecord, fittedTasks } from "./bounds.js";
import { BRIEFS, RUN } from "./guide.js";
import { storageFor } from "./read.js";
import type { RunRequest } from "./runs.js";
import { argumentsOf, type Call, type Tool } from "./tool.js";

/** Many clients cancel a call after a minute, and that would stop the run. */
const WAIT_SECONDS = 50;

export const waitSeconds = z
  .number()
  .min(0)
  .max(3600)
  .optional()
  .describe(`How long to wait for the ending; ${WAIT_SECONDS} by default.`);

const { shape } = envelopeSchema;
const input = z.strictObject({
  data: shape.data.describe(BRIEFS),
  threadId: shape.threadId.describe(
    "With data, the new thread's id, if you choose it. Alone, the thread to go on with.",
  ),
  chair: identifier.optional().describe("A model's name, or \"me\" to take the chair's turns yourself."),
  waitSeconds,
  id: shape.id,
  runId: shape.runId,
  causedBy: shape.causedBy,
});

/** Names only: a model's definition may hold an address or the name of a key. */
function seatable({ models = {}, members = [] }: Config): string {
  const [named, roster] = [listed(Object.keys(models)) || "none", listed(members) || "none"];
  return `Configured models: ${named}. Default roster: ${roster}. A name such as anthropic/MODEL, openai/MODEL, google/MODEL or ollama/MODEL works too, if the user has that key or server.`;
}

export function endingOf({ ending, record, next, problem }: RunResult): object {
  const { threadId, status, clearance, cost } = record;
  const common = { ok: problem === undefined, ending, threadId, status, clearance, cost, error: problem };
  if (ending === "closed") return { ...common, record: fittedRecord(record) };
  return ending === "chair" ? { ...common, ...fittedTasks(next) } : { ...common, hardStop: next.hardStop };
}

/** Starts or joins a run, and gives its ending as `describe` puts it, or says that it is still running. */
export async function followRun(
  call: Call,
  request: RunRequest,
  seconds: number | undefined,
  describe: (result: RunResult) => object,
): Promise<object> {
  const { threadId, convening } = request;
  if (!convening) await storageFor(call, threadId);
  try {
    const result = await call.runs.follow(request, call, (seconds ?? WAIT_SECONDS) * 1000);
    return result ? describe(result) : { ok: true, ending: "running", threadId };
  } catch (error) {
    // The thread may have been convened by now, under an id that the caller has yet to hear.
    return { ok: false, threadId, error: problemOf(error) };
  }
}

export const runTool = (config: Config): Tool => ({
  name: "council_run",
  title: "Have models deliberate",
  description: `${RUN}\n${seatable(config)}`,
  input,
  annotations: { destructiveHint: false, openWorldHint: true },
  async answer(given, call) {
    const { data, threadId: named, chair, waitSeconds, ...ids } = argumentsOf(input, plainJson(given) as Data);
    if (!data && !named)
      refuse("INVALID_INPUT", "Give data, a brief, to start a council, or threadId to go on with one.");
    const threadId = named ?? newThreadId();
    const convening = data ? { ...ids, threadId, data } : undefined;
    return followRun(call, { threadId, chair, convening }, waitSeconds, endingOf);
  },
});
