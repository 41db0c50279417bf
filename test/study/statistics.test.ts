import { expect, test } from "vitest";
import { contrast, pairsOf as paired, pairedT, rateFrom } from "../../src/research/study/statistics.js";
import { explained } from "../../src/research/study/unknown.js";
import cases from "./scipy-cases.json";

/** Equal to eight significant digits, so that a tiny p is checked as closely as a large one. */
const near = (actual, expected) =>
  expect(Math.abs(actual - expected), `${actual} against ${expected}`).toBeLessThanOrEqual(
    Math.abs(expected) * 1e-8 + (Math.abs(expected) < 1e-300 ? 1e-15 : 0),
  );

function nearInterval(actual, expected) {
  for (const end of [0, 1]) expect(actual[end]).toBeCloseTo(expected[end], 9);
}

const sides = (pairs) => [pairs.map(([a, b], unit) => ({ unit, a, b })), ({ a }) => a, ({ b }) => b];
const pairsOf = (first, second, repeats = 1) =>
  paired(
    ...sides(
      Array.from({ length: first.length * repeats }, (_, n) => [first[n % first.length], second[n % first.length]]),
    ),
  );

test.each(cases.rates)("the interval of $count of $of is SciPy's", ({ count, of, ci }) => {
  nearInterval(rateFrom(count, of, of, "").ci, ci);
});

test.each(cases.tables)("McNemar's test and the interval of $cells are SciPy's", ({ cells, p, ci }) => {
  const pairs = cells.flatMap((size, cell) => Array(size).fill([Number(cell < 2), Number(cell % 2 === 0)]));
  const result = explained(contrast(...sides(pairs)));
  expect(result).toMatchObject({ method: "mcnemar-exact", wins: cells[1], losses: cells[2] });
  nearInterval(result.ci, ci);
  if (p === null) expect(result).toMatchObject({ p, unavailable: { p: expect.stringContaining("no discordant") } });
  else near(result.p, p);
});

test.each(cases.samples)("the paired t-test of $first is SciPy's", ({ first, second, repeats, t, p, ci }) => {
  const result = pairedT(pairsOf(first, second, repeats));
  near(result.t, t);
  near(result.p, p);
  nearInterval(result.ci, ci);
});

test.each([
  ["no thread", [], [], 1, /No thread/],
  ["one item", [0.4], [0.2], 1, /two items/],
  ["no difference", [0.4, 0.1], [0.4, 0.1], 1, /same on every item/],
  ["a difference of rounding alone", [1 - 0.7, 0.2], [0.3, 0.2], 1, /same on every item/],
  ["a constant difference", [0.3, 0.7], [0.2, 0.6], 50_000, /same on every item/],
])("where SciPy has no t, as with %s, it is null with the reason", (_name, first, second, repeats, reason) => {
  const result = explained(pairedT(pairsOf(first, second, repeats)));
  expect(result).toMatchObject({ t: null, p: null, ci: null });
  expect(result.unavailable.p).toMatch(reason);
});

test("a rate of nothing is null with the reason", () => {
  expect(explained(rateFrom(0, 0, 0, "Why."))).toEqual({
    count: 0,
    of: 0,
    rate: null,
    ci: null,
    unavailable: { rate: "Why.", ci: "Why." },
  });
});
