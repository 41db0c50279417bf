import { isDeepStrictEqual } from "node:util";
import { says } from "../domain/cross-model/outcome.js";
import { LedgerError, refuse } from "../domain/errors.js";
import type { SkipFacts } from "../domain/facts.js";
import { caseless } from "../domain/normalized.js";
import { fold } from "../domain/thread.js";
import type { Data, SkipReason } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import { randomHex } from "../handlers/commands/random.js";
import { hardStopFile, isHardStopped } from "../handlers/hard-stop.js";
import { readRecord } from "../handlers/queries/records.js";
import { loadEvents } from "../handlers/storage.js";
import { canonicalJson } from "../integrity/canonical.js";
import { threadIdFor } from "../projections/names.js";
import type { ConsultationRecord } from "../projections/record-schema.js";
import { sha256 } from "../runner/attempts.js";
import type { Convening, RunOptions, RunResult } from "../runner/run.js";
import type { Runner } from "../runner/runner.js";
import type { Register } from "../stores/store.js";
import { atRow, type Question } from "./questions.js";

export interface Experiment {
  readonly path: string;
  readonly questions: readonly Question[];
  /** What all its councils share. */
  readonly common: Convening;
}

export interface Trial {
  readonly question: Question;
  /** The same in every experiment that asks this question, so that a study can pair their threads. */
  readonly item: string;
  readonly threadId: string;
  readonly data: Data;
  readonly exists: boolean;
}

export interface Finding extends Pick<RunResult, "record" | "problem"> {
  readonly trial: Trial;
  /** Whether the next run would leave this question alone. */
  readonly finished: boolean;
  /** One member alone, which makes no decision. */
  readonly baseline: boolean;
  /** What is graded: the decision, or a baseline's own answer. */
  readonly answer: string | null;
  /** Unknown without a truth, or for free text in other words. A council that decided nothing was not right. */
  readonly right: boolean | null;
}

/** What makes one experiment differ from another. None is free text, since thread ids outlive erasure. */
const DESIGN = ["protocol", "modelBindings", "advisors", "chair", "maxRounds", "maxPasses", "tokenBudget", "policy"];

const NO_TRIAL: readonly SkipReason[] = ["no-answers", "hard-stop"];

/** A council that was never held says nothing about its question, so the question is asked again. */
const neverSat = (skips: readonly Pick<SkipFacts, "scope" | "reason">[]): boolean =>
  skips.some(({ scope, reason }) => scope === "council" && NO_TRIAL.includes(reason));

const asked = ({ question, context, options }: Data): string => JSON.stringify([question, context, options]);

async function trialOf(
  engine: Engine,
  runner: Runner,
  { common }: Experiment,
  question: Question,
  item: string,
): Promise<Trial> {
  const { tags: commonTags, context: commonContext } = common.data;
  const { protocol = "cross-model", modelBindings = runner.offered().members } = common.data;
  const isBaseline = protocol === "cross-model" && Array.isArray(modelBindings) && modelBindings.length === 1;
  const data = await runner.prepare({
    ...(isBaseline && { baseline: true, maxRounds: 1 }),
    ...common.data,
    question: question.question,
    context: [commonContext, question.context].filter(Boolean).join("\n\n") || undefined,
    options: question.options,
    tags: { ...question.tags, ...(commonTags as object), item },
    metadata: question.metadata ? { ...(common.data.metadata as object), ...question.metadata } : common.data.metadata,
  });
  const design = [common.runId, commonTags, engine.settings.policy, ...DESIGN.map((field) => data[field])];
  const prefix = common.threadId ?? `b-${sha256(canonicalJson(JSON.parse(JSON.stringify(design)))).slice(0, 10)}`;
  for (let tries = 1; ; tries++) {
    const threadId = threadIdFor(item, `${prefix}${tries > 1 ? `.${tries}` : ""}-`);
    const events = await loadEvents(engine.store, threadId);
    if (neverSat(fold(events).skips.map(({ facts }) => facts))) continue;
    const earlier = events[0]?.data;
    if (earlier && (asked(earlier) !== asked(data) || !isDeepStrictEqual(earlier.files, data.files))) {
      refuse(
        "INVALID_INPUT",
        `Thread ${threadId} already holds another question, context, files or options for ${item}. For a new experiment, add --run-id.`,
      );
    }
    return { question, item, threadId, data, exists: events.length > 0 };
  }
}

const SALT = "batch-salt";

async function saltOf({ store }: Engine): Promise<string> {
  if (!(await store.readRegister(SALT))) await store.writeRegister(SALT, randomHex(32), 0);
  return ((await store.readRegister(SALT)) as Register).value;
}

/** Checks every row, and finds its thread, before anything is paid for. */
export async function planBatch(engine: Engine, runner: Runner, experiment: Experiment): Promise<Trial[]> {
  const salt = await saltOf(engine);
  const times = new Map<string, number>();
  const trials: Trial[] = [];
  for (const question of experiment.questions) {
    // By its text, so that rows can be moved. Salted, so that the log alone cannot confirm a guess after erasure.
    const name = question.id ?? `q${sha256(salt + asked({ ...question })).slice(0, 12)}`;
    const nth = (times.get(name) ?? 0) + 1;
    times.set(name, nth);
    const planned = trialOf(engine, runner, experiment, question, nth > 1 ? `${name}.${nth}` : name);
    trials.push(await planned.catch((error) => atRow(experiment.path, question.row, error)));
  }
  return trials;
}

export interface Batch {
  readonly engine: Engine;
  readonly runner: Runner;
  readonly runId: Convening["runId"];
  readonly options: RunOptions;
  readonly councilsAtOnce: number;
  readonly onFinding: (finding: Finding) => Promise<unknown>;
}

async function conduct({ engine, runner, runId, options }: Batch, trial: Trial): Promise<Finding> {
  const { question, threadId, data } = trial;
  if (!trial.exists) {
    const reply = await engine.send({ type: "convene", threadId, runId, data }, options.sender);
    // Another process may be running the same batch.
    if (!reply.ok && reply.error.code !== "THREAD_EXISTS") throw new LedgerError(reply.error.code, reply.error.message);
  }
  let { record, problem } = await runner.resume(threadId, options);
  const { truth } = question;
  const finished = record.status !== "open" && !neverSat(record.skipped);
  const alone = record.protocol === "cross-model" && record.members.length === 1 ? record.positions : undefined;
  const answer = (alone ? alone[0]?.answer : record.decision) ?? null;
  const found = { trial, finished, baseline: alone !== undefined, answer };
  if (truth === undefined || !record.gate || record.erased) return { ...found, record, problem, right: null };
  if (caseless(record.outcome?.answer ?? "") !== caseless(truth)) {
    const reply = await engine.send({ type: "resolve", threadId, runId, data: { answer: truth } }, options.sender);
    if (!reply.ok) throw new LedgerError(reply.error.code, reply.error.message);
    record = await readRecord(engine, threadId);
  }
  const right = question.options ? caseless(answer ?? "") === caseless(truth) : says(answer, truth) || null;
  return { ...found, record, right };
}

const MOST_FAILURES_IN_A_ROW = 3;

const lostProvider = ({ skipped }: ConsultationRecord): boolean =>
  skipped.some(({ reason }) => reason === "provider-error" || reason === "timeout");

/** Resolves to why it stopped early, if it did. A provider that is down must not spoil the rest of the table. */
export async function runBatch(batch: Batch, trials: readonly Trial[]): Promise<string | undefined> {
  const queue = trials.values();
  let failures = 0;
  let stopped: string | undefined;
  let fatal: { error: unknown } | undefined;

  async function work(): Promise<void> {
    for (const trial of queue) {
      if (batch.options.signal?.aborted) stopped ??= "The batch was interrupted.";
      if (isHardStopped()) stopped ??= `The kill switch is on: remove ${hardStopFile()}.`;
      if (failures >= MOST_FAILURES_IN_A_ROW) stopped ??= `A model failed in ${failures} councils in a row.`;
      if (stopped || fatal) return;
      const finding = await conduct(batch, trial);
      if (finding.record.halted?.reason === "max-cost") stopped ??= "The batch reached its limit on cost.";
      else if (finding.problem) failures++;
      else if (!trial.exists) failures = lostProvider(finding.record) ? failures + 1 : 0;
      await batch.onFinding(finding);
    }
  }
  const workers = Array.from({ length: batch.councilsAtOnce }, () =>
    work().catch((error: unknown) => {
      fatal ??= { error };
    }),
  );
  await Promise.all(workers);
  if (fatal) throw fatal.error;
  return stopped;
}
