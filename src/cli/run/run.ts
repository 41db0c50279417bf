import { refuse } from "../../domain/errors.js";
import type { Settings } from "../../domain/settings.js";
import type { ConsultationRecord } from "../../projections/record-schema.js";
import { actionVerdict } from "../../projections/wording.js";
import { completeBrief, estimateBrief, loadCatalog } from "../../runner/brief.js";
import type { Config } from "../../runner/config.js";
import { loadConfig } from "../../runner/config-file.js";
import { type Convening, haltReasonOf, type RunOptions, type RunResult } from "../../runner/run.js";
import { remedyFor } from "../../runner/run-state.js";
import { refuseUnlimitable } from "../../runner/runner.js";
import { tasksInWords } from "../next.js";
import { print, printJson, tell } from "../output.js";
import { printRecord, storeFlag } from "../show.js";
import { conveningOf, type RunFlags } from "./brief.js";
import { printEstimate } from "./dry-run.js";
import { openView } from "./live.js";
import { withRunner } from "./session.js";

export const [GO, STOPPED, PENDING, NO_GO] = [0, 1, 3, 4];

/** Scripts act on 0, so a `go` whose action has expired, was redeemed or was never shown to the members is not one. */
function exitStatus(record: ConsultationRecord): number {
  if (record.clearance === "pending") return PENDING;
  const tone = actionVerdict(record, new Date().toISOString())?.tone ?? "good";
  return record.clearance === "go" && tone === "good" && !record.erased ? GO : NO_GO;
}

const resumeFlags = (flags: RunFlags): string =>
  `${storeFlag(flags)}${flags.config ? ` --config ${flags.config}` : ""}`;

/** Says why a run stopped short, and how to go on. */
async function reportStop({ ending, record, next, problem }: RunResult, flags: RunFlags): Promise<void> {
  const remedy = remedyFor(haltReasonOf[ending] ?? "error", record.threadId, resumeFlags(flags));
  const error = { code: problem?.code, message: `${problem?.message} ${remedy}` };
  if (flags.json) await printJson({ ok: false, error, threadId: record.threadId, hardStop: next.hardStop });
  else tell(`${error.code}: ${error.message}`);
}

export async function conclude(result: RunResult, flags: RunFlags): Promise<void> {
  const { ending, record, next, problem } = result;
  process.exitCode = problem ? STOPPED : exitStatus(record);
  if (problem) return reportStop(result, flags);
  if (ending !== "chair") return printRecord(record, flags);
  const again = `council resume ${record.threadId}${resumeFlags(flags)}`;
  await (flags.json ? printJson(next) : print(`${tasksInWords(next)}\n  Then: ${again}`));
}

/** Runs a thread, and reports its progress to the listener. */
export type Work = (onProgress: RunOptions["onProgress"]) => Promise<RunResult>;

export async function watchCouncil(flags: RunFlags, work: Work): Promise<void> {
  const view = openView();
  await conclude(await work(view.show).finally(view.close), flags);
}

/** Before the store is opened, so that a run that cannot start leaves nothing behind. False after a dry run. */
export async function preflight(config: Config & Settings, { data }: Convening, flags: RunFlags): Promise<boolean> {
  const catalog = await loadCatalog(config, config);
  const brief = await completeBrief(catalog, data);
  if (flags.dryRun) await printEstimate(await estimateBrief(catalog, brief), 1, flags.json);
  else if (flags.maxCost !== undefined) refuseUnlimitable(await estimateBrief(catalog, brief));
  return !flags.dryRun;
}

export async function run(question: string | undefined, flags: RunFlags): Promise<void> {
  // Only a clearance may end this verb with 0: not a dry run, and not a process that just runs out of work.
  process.exitCode = flags.dryRun ? PENDING : STOPPED;
  if (question === undefined && flags.brief === undefined)
    refuse("INVALID_USAGE", "Give a question, --brief FILE or --batch FILE. See council run --help.");
  if (flags.tags) refuse("INVALID_USAGE", "--tags names a batch's columns. For a tag, write --tag KEY=VALUE.");
  const [convening, config] = await Promise.all([conveningOf(question, flags), loadConfig(flags.config)]);
  if (!(await preflight(config, convening, flags))) return;
  await withRunner(flags, config, "create", (runner, options) =>
    watchCouncil(flags, (onProgress) => runner.run(convening, { ...options, onProgress })),
  );
}
