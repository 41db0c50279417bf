import { expect, test } from "vitest";
import { onHalves, onSimulations, withoutConfidences } from "../../bench/gates.mjs";
import { outsideFile, scratch } from "../support/files.js";

test("on ten halves of the real panel, 60% go ahead at a promised 5%", async (context) => {
  const { share, error } = await onHalves(scratch(), outsideFile(context, "data/panel.csv"), 0.05, 10);
  expect(share).toBeGreaterThanOrEqual(0.6);
  expect(error).toBeLessThan(0.05);
});

test("a panel without confidences keeps the promise too", async (context) => {
  const { share, error } = await onHalves(
    scratch(),
    outsideFile(context, "data/panel.csv"),
    0.05,
    10,
    withoutConfidences,
  );
  expect(share).toBeGreaterThan(0.3);
  expect(error).toBeLessThan(0.05);
});

test("where the true risk is known, the promise fails in no more than a tenth of 500 trials", async () => {
  const { certified, broken } = await onSimulations(scratch(), 0.08, 500, 1500);
  // A gate that is never certified would never fail.
  expect(certified).toBeGreaterThan(0.5);
  expect(broken).toBeLessThanOrEqual(0.1);
});
