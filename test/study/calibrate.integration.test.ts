import { expect, test } from "vitest";
import {
  bestShare,
  everyPattern,
  onHalves,
  onSimulations,
  recordedPanel,
  simulatedPanel,
  withoutConfidences,
} from "../../bench/gates.mjs";
import { outsideFile, scratch } from "../support/files.js";

const panelOf = (context, change) => recordedPanel(scratch(), outsideFile(context, "data/panel.csv"), change);
const seeds = [...Array(10).keys()];

test("on ten halves of the real panel, more goes ahead than under a plain logistic model, within 5% wrong", async (context) => {
  const cases = await panelOf(context);
  const { share, error } = onHalves(cases, 0.05, seeds);
  // The mean of ten halves varies by a point and a half with the seeds, so this floor is below the usual 61%.
  expect(share).toBeGreaterThan(0.57);
  expect(share).toBeGreaterThan(onHalves(cases, 0.05, seeds, "plain logistic model").share);
  expect(error).toBeLessThan(0.05);
});

test("a panel without confidences keeps the promise too", async (context) => {
  const { share, error } = onHalves(await panelOf(context, withoutConfidences), 0.05, seeds);
  expect(share).toBeGreaterThan(0.3);
  expect(error).toBeLessThan(0.05);
});

test("where the true risk is known, the promise fails in no more than a tenth of 500 trials", async () => {
  const { certified, broken } = onSimulations(await everyPattern(scratch()), 0.08, 500, 1500);
  // A gate that is never certified would never fail.
  expect(certified).toBeGreaterThan(0.5);
  expect(broken).toBeLessThanOrEqual(0.1);
});

test.each(["uneven, correlated", "no confidences, uneven"])(
  "on the panel %j it comes near the best gate",
  async (name) => {
    const patterns = await simulatedPanel(scratch(), name, 500);
    const { share, error } = onSimulations(patterns, 0.05, 10, 2400);
    expect(share).toBeGreaterThan(bestShare(patterns, 0.05) * 0.85);
    expect(error).toBeLessThan(0.05);
  },
);
