import { refuse } from "../../domain/errors.js";
import type { Clearance } from "../../domain/vocabulary.js";
import { completeBrief, loadCatalog } from "../../runner/brief.js";
import { loadConfig } from "../../runner/config.js";
import type { RunOptions, RunResult } from "../../runner/run.js";
import { asMissingThread, asPrincipal } from "../ledger.js";
import { tasksInWords } from "../next.js";
import { print, printJson, tell } from "../output.js";
import { printRecord, storeFlag } from "../show.js";
import { conveningOf, type RunFlags } from "./brief.js";
import { openView } from "./live.js";
import { withRunner } from "./session.js";

const EXIT: Readonly<Record<Clearance, number>> = { go: 0, pending: 3, "no-go": 4 };

async function conclude({ ending, record, next, problem }: RunResult, flags: RunFlags): Promise<void> {
  const again = `council resume ${record.threadId}${storeFlag(flags)}${flags.config ? ` --config ${flags.config}` : ""}`;
  process.exitCode = problem ? 1 : EXIT[record.clearance];
  if (problem) {
    const error = {
      ...problem,
      message: `${problem.message} To go on${ending === "failed" ? " (--chair names another)" : ""}: ${again}`,
    };
    if (flags.json) await printJson({ ok: false, error, threadId: record.threadId, hardStop: next.hardStop });
    else tell(`${error.code}: ${error.message}`);
  } else if (ending === "chair") {
    await (flags.json ? printJson(next) : print(`${tasksInWords(next)}\n  Then: ${again}`));
  } else await printRecord(record, flags);
}

async function watch(
  flags: RunFlags,
  signal: AbortSignal,
  work: (options: RunOptions) => Promise<RunResult>,
): Promise<void> {
  const view = openView();
  const options = { sender: asPrincipal, signal, onProgress: view.show, chair: flags.chair };
  await conclude(await work(options).finally(view.close), flags);
}

export async function run(question: string | undefined, flags: RunFlags): Promise<void> {
  if (question === undefined && flags.brief === undefined)
    refuse("INVALID_USAGE", "Give a question, --brief FILE or --batch FILE. See council run --help.");
  if (flags.tags) refuse("INVALID_USAGE", "--tags names a batch's columns. For a tag, write --tag KEY=VALUE.");
  const [convening, config] = await Promise.all([conveningOf(question, flags), loadConfig(flags.config)]);
  // Before the store is opened, so that a run that cannot start leaves nothing behind.
  await completeBrief(await loadCatalog(config, config), convening.data);
  await withRunner(flags, config, "create", (runner, signal) =>
    watch(flags, signal, (options) => runner.run(convening, options)),
  );
}

export const resume = async (threadId: string, flags: RunFlags): Promise<void> =>
  withRunner(flags, await loadConfig(flags.config), "existing", (runner, signal) =>
    watch(flags, signal, (options) => runner.resume(threadId, options)),
  ).catch(asMissingThread);
