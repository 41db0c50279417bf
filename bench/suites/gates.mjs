// How much a learned gate lets through, and how often its promise fails.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { onHalves, onSimulations, withoutConfidences } from "../gates.mjs";
import { report, root, scratch } from "../support.mjs";

const panel = join(root, "../shared/data/panel.csv");
const variants = existsSync(panel) ? [["panel"], ["panel without confidences", withoutConfidences]] : [];
for (const [name, change] of variants) {
  const { share, least, error } = await onHalves(scratch, panel, 0.05, 10, change);
  report(`${name}, ten halves at 5%: goes ahead`, share * 100, "%");
  report(`${name}, ten halves at 5%: goes ahead in the worst`, least * 100, "%");
  report(`${name}, ten halves at 5%: of those, wrong`, error * 100, "%");
}

const { certified, share, broken } = await onSimulations(scratch, 0.08, 500, 1500);
report("500 simulations of 1,500 outcomes at 8%: certified", certified * 100, "%");
report("500 simulations of 1,500 outcomes at 8%: goes ahead", share * 100, "%");
report("500 simulations of 1,500 outcomes at 8%: the promise fails", broken * 100, "%");
