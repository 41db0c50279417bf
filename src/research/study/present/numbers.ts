import type { Contrast, Interval, Rate as RateFigure } from "../statistics.js";
import type { Explained } from "../unknown.js";

export type Rate = Explained<RateFigure>;
export type Test = Explained<Contrast>;

/** In a table, a figure that cannot be computed. */
export const NONE = "n/a";

export const amount = (value: number | null): string =>
  value === null ? NONE : value.toLocaleString("en", { maximumFractionDigits: value < 1000 ? 1 : 0 });

/** A count in a sentence. */
export const some = (count: number): string => (count === 0 ? "none" : amount(count));

export const fixed = (value: number | null | undefined, digits: number): string =>
  value
    ?.toFixed(digits)
    .replace(/^-(?=[0.]*$)/, "")
    .replace("-", "−") ?? NONE;

export const signed = (value: number, digits: number): string => `${value > 0 ? "+" : ""}${fixed(value, digits)}`;

export const percentage = (share: number | null): string => (share === null ? NONE : `${fixed(share * 100, 1)}%`);

/** A difference of two shares, in percentage points. */
export const points = (difference: number | null): string => (difference === null ? NONE : signed(difference * 100, 1));

export const pointRange = (ci: Interval | null): string => ci?.map(points).join(" to ") ?? NONE;

export const range = (ci: Interval | null): string => (ci ? `${fixed(ci[0] * 100, 1)}–${percentage(ci[1])}` : NONE);

export const outOf = (count: number | null, of: number): string =>
  count === null || of === 0 ? NONE : `${amount(count)} of ${amount(of)}`;

/** A rate with its interval, short enough for a narrow column. */
export const withRange = (figure: Pick<Rate, "rate" | "ci"> | null): string =>
  figure?.ci ? `${percentage(figure.rate)} (${figure.ci.map((end) => fixed(end * 100, 0)).join("–")})` : NONE;

/** Three decimals near the usual threshold, so that 0.046 does not read as 0.05. */
export const pValue = (p: number | null): string =>
  p === null ? NONE : p < 0.001 ? "< 0.001" : fixed(p, p < 0.1 ? 3 : 2);

export const pEquals = (p: number): string => (p < 0.001 ? "p < 0.001" : `p = ${pValue(p)}`);
