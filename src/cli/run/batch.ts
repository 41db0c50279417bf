import { listed, refuse } from "../../domain/errors.js";
import type { Engine } from "../../handlers/commands/engine.js";
import { loadEvents } from "../../handlers/storage.js";
import { counted } from "../../projections/blocks.js";
import { gist, visible } from "../../projections/visible.js";
import { skipInWords } from "../../projections/wording.js";
import { type Finding, planBatch, runBatch, type Trial } from "../../research/batch.js";
import { type Questions, readQuestions } from "../../research/questions.js";
import { loadConfig } from "../../runner/config-file.js";
import { createCostLimit } from "../../runner/cost-limit.js";
import { type Estimate, sumOfEstimates } from "../../runner/estimate.js";
import { CALLER, type Runner, refuseUnlimitable } from "../../runner/runner.js";
import { NoLedgerError } from "../../stores/store.js";
import { print, printJson, progress, tell } from "../output.js";
import { storeFlag } from "../show.js";
import { conveningOf, listIn, type RunFlags } from "./brief.js";
import { printEstimate } from "./dry-run.js";
import { withRunner } from "./session.js";

function tableInWords({ questions, tagged, untagged }: Questions): string {
  const having = (field: "options" | "truth"): number => questions.filter((question) => question[field]).length;
  return [
    `${counted(questions.length, "question")}: ${having("options")} with options, ${having("truth")} with a truth.`,
    tagged.length > 0 && `Columns kept as tags: ${listed(tagged)}.`,
    untagged.length > 0 && `Columns kept as metadata: ${listed(untagged)}. To study by one, name it in --tags.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function findingInWords({ trial: { question }, record, baseline, answer, right, problem }: Finding): string {
  const verdict = right === null ? "" : right ? "right" : `wrong (truth: ${gist(question.truth ?? "", 30)})`;
  const line = [
    `row ${question.row}`,
    record.threadId,
    (baseline && record.gate ? "baseline" : record.status).padEnd(9),
    gist(answer ?? (baseline ? "(no answer)" : "(no decision)"), 40),
    verdict,
  ];
  const troubles = [...record.skipped.map(skipInWords), ...(problem ? [problem.message] : [])];
  return [line.join("  ").trimEnd(), ...troubles.map((trouble) => `  ${visible(trouble)}`)].join("\n");
}

function findingInJson({ trial, record, answer, right, problem }: Finding): object {
  const [{ item }, { row, truth }] = [trial, trial.question];
  const { threadId, status, decision, confidence, gate, clearance, skipped, tokensSpent, cost } = record;
  return {
    row,
    item,
    threadId,
    status,
    decision,
    answer,
    truth: truth ?? null,
    right,
    confidence,
    gate,
    clearance,
    skipped,
    tokensSpent,
    cost,
    error: problem,
  };
}

async function estimateRest({ store }: Engine, runner: Runner, trials: readonly Trial[]): Promise<Estimate[]> {
  const estimates: Estimate[] = [];
  for (const { exists, threadId, data } of trials) {
    if (!exists || (await loadEvents(store, threadId)).at(-1)?.facts.status === "open")
      estimates.push(await runner.estimate(data));
  }
  return estimates;
}

export async function batch(question: string | undefined, flags: RunFlags & { batch: string }): Promise<void> {
  if (question !== undefined) refuse("INVALID_USAGE", "With --batch the questions come from the file. Give none here.");
  const [common, config] = await Promise.all([conveningOf(undefined, flags), loadConfig(flags.config)]);
  if ((common.data.chair ?? config.chair) === CALLER)
    refuse("INVALID_USAGE", "A batch runs unattended, so a model must chair.");
  if (common.data.action != null)
    refuse("INVALID_USAGE", "A batch ends with 0 whatever it decides, so it gates no action. Leave --action out.");
  const table = await readQuestions(flags.batch, listIn(flags.tags), common.data.options as string[] | undefined);
  const experiment = { path: flags.batch, questions: table.questions, common };
  if (flags.dryRun) {
    const estimate = async (runner: Runner, _: unknown, engine: Engine): Promise<void> => {
      const rest = await estimateRest(engine, runner, await planBatch(engine, runner, experiment));
      await printEstimate(sumOfEstimates(rest), rest.length, flags.json);
    };
    return withRunner(flags, config, "existing", estimate).catch((error: unknown) =>
      error instanceof NoLedgerError
        ? withRunner({ store: ":memory:" }, config, "create", estimate)
        : Promise.reject(error),
    );
  }
  await withRunner(flags, config, "create", async (runner, options, engine) => {
    const trials = await planBatch(engine, runner, experiment);
    const maxCost = flags.maxCost === undefined ? undefined : createCostLimit(flags.maxCost);
    if (maxCost) refuseUnlimitable(sumOfEstimates(await estimateRest(engine, runner, trials.slice(0, 1))));
    const begun = trials.filter(({ exists }) => exists).length;
    tell(`${tableInWords(table)}${begun > 0 ? ` Resuming: ${begun} already convened.` : ""}`);
    const tally = { finished: 0, judged: 0, right: 0 };
    const onProgress = progress("Running", `of ${counted(trials.length, "council")} finished`);
    const stopped = await runBatch(
      {
        engine,
        runner,
        runId: common.runId,
        options: { ...options, maxCost, onProgress: () => onProgress(tally.finished) },
        // Enough to fill every slot, and no more, so that few councils are left half done by a stop.
        councilsAtOnce: Math.ceil(runner.concurrency / 2),
        onFinding(finding) {
          if (finding.finished) tally.finished++;
          if (finding.right !== null) tally.judged++;
          if (finding.right) tally.right++;
          return flags.json ? printJson(findingInJson(finding)) : print(findingInWords(finding));
        },
      },
      trials,
    );
    const score = tally.judged > 0 ? `, ${tally.right} of ${tally.judged} right` : "";
    const done = `${tally.finished} of ${counted(trials.length, "council")} finished${score}.`;
    if (tally.finished < trials.length)
      refuse("RUN_FAILED", [stopped, done, "Run the same command again for the rest."].filter(Boolean).join(" "));
    tell(`${done} For the figures: council study${storeFlag(flags)}`);
  });
}
