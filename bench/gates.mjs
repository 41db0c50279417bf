// Trials of `calibrate`: on halves of a recorded panel, and on simulated councils whose true risk is known.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SCORE_SCALE } from "../dist/domain/cross-model/learned-gate.js";
import { openEngine } from "../dist/open.js";
import { learn } from "../dist/research/calibrate/calibrate.js";
import { certify, sequenceOf } from "../dist/research/calibrate/certify.js";
import { fitLogistic } from "../dist/research/calibrate/logistic.js";
import { scorerOf } from "../dist/research/calibrate/model.js";
import { importFiles } from "../dist/research/import/import.js";
import { drawOf } from "../dist/research/study/statistics.js";
import { collectAll } from "../dist/research/study/study.js";
import { simulate } from "./panels.mjs";

/** A table's threads as `calibrate` collects them, by `topic`. */
async function casesIn(folder, table) {
  const file = join(folder, "panel.csv");
  writeFileSync(file, table);
  const engine = await openEngine(":memory:", "create", {});
  const sender = { via: "library", role: "principal" };
  await importFiles({ engine, store: engine.store, sender }, [file], { format: "table", tags: ["topic"] });
  const { cases } = await collectAll(engine, { by: "topic", withEvidence: true });
  await engine.close();
  return cases;
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const eligible = (cases) => cases.filter(({ detail }) => detail.eligible);

/** The test of `calibrate`, on another score: `fit` makes that from the first third of the cases. */
const certified = (fit) => (cases, maxError) => {
  const [fitting, heldOut] = [cases.slice(0, cases.length / 3), cases.slice(cases.length / 3)].map(eligible);
  const logOdds = fit(fitting);
  const scored = (found) => ({ score: Math.round(logOdds(found) * SCORE_SCALE), right: found.detail.right });
  const threshold = certify(sequenceOf(fitting.map(scored), heldOut.length, maxError), heldOut.map(scored), maxError);
  return (found) => scored(found).score >= threshold;
};

/** A logistic model of these features, each given as a name and a value. */
const logistic = (featuresOf) => (fitting) => {
  const places = new Map();
  const sampleOf = (found) => {
    const features = [["bias", 4], ...featuresOf(found)];
    const columns = features.map(([name]) => places.getOrInsert(name, places.size));
    return { columns, values: features.map(([, value]) => value), right: found.detail.right };
  };
  const weights = fitLogistic(fitting.map(sampleOf), places.size);
  return (found) => {
    const { columns, values } = sampleOf(found);
    return columns.reduce((sum, column, at) => sum + (weights[column] ?? 0) * values[at], 0);
  };
};

/** The widths of the steps in which a seat's features give its confidence. */
const WIDTHS = [0.5, 0.2, 0.1, 0.1, 0.05, 0.05];

function logOddsOf(steps) {
  const stated = WIDTHS.reduce((sum, width, at) => sum + (width * steps[at]) / 100, 0);
  const confidence = Math.min(0.995, Math.max(0.5, stated));
  return Math.log(confidence / (1 - confidence));
}

/** Each learns from resolved cases, and gives the test of whether a case goes ahead. */
const learners = {
  calibrate(cases, maxError) {
    const { gate } = learn(cases, maxError, "topic");
    const scoreOf = gate && scorerOf(gate);
    return ({ group, detail }) => gate && scoreOf({ ...detail.evidence, group }) >= gate.threshold;
  },
  "plain logistic model": certified(
    logistic(({ group, detail: { evidence } }) => [
      [group, 1],
      ...evidence.seats.flatMap(([agrees, , , ...steps], seat) => [
        [`${evidence.models[seat]} agrees`, agrees / 100],
        [`${evidence.models[seat]} is sure`, logOddsOf(steps)],
      ]),
    ]),
  ),
  "threshold on confidence": certified(logistic(({ detail }) => [["confidence", 10 * (detail.confidence ?? 0)]])),
};

export const rules = Object.keys(learners);

/** The mean share that goes ahead, and the mean error of the gates that let anything through. */
function summaryOf(trials, maxError) {
  const [shares, errors] = [
    trials.map(({ share }) => share),
    trials.flatMap(({ share, error }) => (share > 0 ? error : [])),
  ];
  return {
    share: mean(shares),
    least: Math.min(...shares),
    certified: errors.length / trials.length,
    error: mean(errors),
    broken: errors.filter((error) => error > maxError).length / trials.length,
  };
}

/** Learns on a seeded half of the cases, and measures on the other. */
export function onHalves(cases, maxError, seeds, rule = "calibrate") {
  const trials = seeds.map((seed) => {
    const order = cases.map((found) => [drawOf(`${seed} ${found.unit}`), found]).sort(([a], [b]) => a - b);
    const [first, second] = [order.slice(0, order.length >> 1), order.slice(order.length >> 1)].map((half) =>
      half.map(([, found]) => found),
    );
    const passed = eligible(second).filter(learners[rule](first, maxError));
    return { share: passed.length / second.length, error: mean(passed.map(({ detail }) => Number(!detail.right))) };
  });
  return summaryOf(trials, maxError);
}

/** Learns on `outcomes` draws from the `patterns`, each of which has a known `risk`, and takes the gate's true error. */
export function onSimulations(patterns, maxError, trials, outcomes, rule = "calibrate") {
  const results = Array.from({ length: trials }, (_, trial) => {
    const sample = Array.from({ length: outcomes }, (_, n) => {
      const { threadId, group, detail, risk } = patterns[Math.floor(drawOf(`pattern ${trial} ${n}`) * patterns.length)];
      const right = drawOf(`truth ${trial} ${n}`) >= risk;
      return { threadId, group, unit: `${trial}-${n}`, detail: { ...detail, right } };
    });
    const passed = eligible(patterns).filter(learners[rule](sample, maxError));
    return { share: passed.length / patterns.length, error: mean(passed.map(({ risk }) => risk)) };
  });
  return summaryOf(results, maxError);
}

/** The most that could go ahead, for one who knew every risk. */
export function bestShare(patterns, maxError) {
  let slack = 0;
  const safest = eligible(patterns).sort((a, b) => a.risk - b.risk);
  const passed = safest.filter(({ risk }) => {
    slack += maxError - risk;
    return slack >= 0;
  });
  return passed.length / patterns.length;
}

/** `change` rewrites the table's text first. */
export const recordedPanel = (folder, path, change = (table) => table) =>
  casesIn(folder, change(readFileSync(path, "utf8")));

const withRisks = async (folder, { table, risks }) =>
  (await casesIn(folder, table)).map((found) => ({ ...found, risk: risks.get(found.threadId) }));

export const simulatedPanel = (folder, name, size) => withRisks(folder, simulate(name, size));

export const withoutConfidences = (table) => table.replace("confidence", "unread");

/**
 * Every pattern of three members' answers and confidences, on two topics, is equally likely and has a known chance of
 * a wrong majority. That chance is not logistic, so the model is misspecified, as it would be in use.
 */
export function everyPattern(folder) {
  const levels = [0.6, 0.8, 0.9, 0.99];
  const risks = new Map();
  const rows = ["thread,member,answer,confidence,truth,topic"];
  for (let pattern = 0; pattern < 4 ** 3 * 8; pattern++) {
    const confidences = [0, 2, 4].map((bit) => levels[(pattern >> bit) % 4]);
    const [dissenter, hard] = [(pattern >> 6) % 4, pattern >> 8];
    const doubt = mean(confidences.map((confidence, seat) => (seat === dissenter ? confidence / 2 : 1 - confidence)));
    risks.set(`t${pattern}`, 0.01 + doubt ** 2 + 0.03 * hard);
    rows.push(
      ...confidences.map(
        (confidence, seat) => `t${pattern},m${seat},${seat === dissenter ? "b" : "a"},${confidence},a,topic${hard}`,
      ),
    );
  }
  return withRisks(folder, { table: rows.join("\n"), risks });
}
