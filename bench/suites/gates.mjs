// How much a learned gate lets through, and how often its promise fails.
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  bestShare,
  everyPattern,
  onHalves,
  onSimulations,
  recordedPanel,
  rules,
  simulatedPanel,
  withoutConfidences,
} from "../gates.mjs";
import { PANELS } from "../panels.mjs";
import { report, root, scratch } from "../support.mjs";

const tell = (label, share) => report(label, share * 100, "%");
const from = (first, length) => Array.from({ length }, (_, n) => first + n);

const panel = join(root, "../shared/data/panel.csv");
const variants = existsSync(panel) ? [["panel"], ["panel without confidences", withoutConfidences]] : [];
for (const [name, change] of variants) {
  const cases = await recordedPanel(scratch, panel, change);
  // The model was designed in sight of the first sixty seeds, and of none from 1,000 on.
  const runs = [
    ["ten halves", from(0, 10), "calibrate"],
    ...rules.map((rule) => ["forty fresh halves", from(1000, 40), rule]),
  ];
  for (const [halves, seeds, rule] of runs) {
    const { share, error } = onHalves(cases, 0.05, seeds, rule);
    tell(`${name}, ${halves} at 5%, ${rule}: goes ahead`, share);
    if (share > 0) tell(`${name}, ${halves} at 5%, ${rule}: of those, wrong`, error);
  }
}

const { certified, share, broken } = onSimulations(await everyPattern(scratch), 0.08, 500, 1500);
tell("500 simulations of 1,500 outcomes at 8%: certified", certified);
tell("500 simulations of 1,500 outcomes at 8%: goes ahead", share);
tell("500 simulations of 1,500 outcomes at 8%: the promise fails", broken);

const TRIALS = Number(process.env.BENCH_TRIALS ?? 10);
for (const name of Object.keys(PANELS)) {
  const patterns = await simulatedPanel(scratch, name, 1000);
  tell(`${name}, at 5%, the best gate: goes ahead`, bestShare(patterns, 0.05));
  for (const rule of rules) {
    const { share, error, broken } = onSimulations(patterns, 0.05, TRIALS, 2400, rule);
    tell(`${name}, at 5%, ${rule}: goes ahead`, share);
    if (share > 0) tell(`${name}, at 5%, ${rule}: of those, wrong`, error);
    if (rule === "calibrate") tell(`${name}, at 5%, ${rule}: the promise fails`, broken);
  }
}
