import { normalized } from "../../domain/normalized.js";

// Numbers as spreadsheets write them. Each reader gives `undefined` for text that it cannot read in one way only.

export type DecimalMark = "point" | "comma";

const PLAIN = /^\+?(\d+\.?\d*|\.\d+)(?:e([+-]?\d{1,3}))?$/i;

/** Wide digits and no-break spaces become plain ones. */
const plain = (text: string): string => (/^[ -~]*$/.test(text) ? text : normalized(text, "NFKC").replace("−", "-"));

/** A share or a percentage is never in the thousands, so a comma in it is a decimal mark. */
export function confidenceOf(text: string, scale: 1 | 100): number | undefined {
  const figure = plain(text).replace(",", ".");
  const percent = figure.endsWith("%");
  const [, digits, exponent = "0"] = PLAIN.exec(percent ? figure.slice(0, -1).trimEnd() : figure) ?? [];
  // Shifted in the text, because 57 / 100 is not always the number that 0.57 is.
  return digits === undefined
    ? undefined
    : Number(`${digits}e${Number(exponent) - (percent || scale === 100 ? 2 : 0)}`);
}

const grouped = {
  point: /^[+-]?[1-9]\d{0,2}([,' ]\d{3})+(\.\d+)?$|^[+-]?\d*\.\d+(e[+-]?\d+)?$/i,
  comma: /^[+-]?[1-9]\d{0,2}([.' ]\d{3})+(,\d+)?$|^[+-]?\d*,\d+(e[+-]?\d+)?$/i,
};

/** A number with a decimal point and no grouping. Any other text is left as it is. */
export function withPoint(text: string, mark: DecimalMark): string {
  if (text.length > 64) return text;
  const figure = plain(text);
  if (!grouped[mark].test(figure)) return /^-?\d+$/.test(figure) ? figure : text;
  return mark === "point" ? figure.replace(/[,' ]/g, "") : figure.replace(/[.' ]/g, "").replace(",", ".");
}

export function countOf(text: string, mark: DecimalMark | undefined): number | undefined {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  const readings = (mark ? [mark] : (["point", "comma"] as const))
    .map((each) => withPoint(text, each))
    .filter((figure) => PLAIN.test(figure))
    .map(Number)
    .filter(Number.isSafeInteger);
  return new Set(readings).size === 1 ? readings[0] : undefined;
}

/** `2`, `2.0`, `R2` or `Round 2`. */
export function roundOf(text: string): number | undefined {
  const [, digits] = /^(?:r|round)?[ _-]?(\d{1,9})(?:[.,]0{1,2})?$/i.exec(plain(text)) ?? [];
  return digits === undefined ? undefined : Number(digits);
}
