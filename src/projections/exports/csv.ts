import { stringify } from "csv-stringify/sync";
import type { LedgerEvent } from "../../domain/facts.js";
import { tables } from "../tables.js";
import { turnCells, turnRowsOf } from "../turns.js";

/** Some spreadsheets trim a cell before they look for a formula. The library sees to those with nothing in front. */
const INDENTED_FORMULA = /^\s+[=+\-@＝＋－＠]/;

/** Rows as CSV, with no line break after the last. Text is always quoted, so no other separator can split it. */
export const csvOf = (rows: readonly (readonly unknown[])[]): string =>
  stringify(rows as unknown[][], {
    eof: false,
    quoted_string: true,
    escape_formulas: true,
    cast: { string: (text) => (INDENTED_FORMULA.test(text) ? `'${text}` : text) },
  });

export const csvHeader = (names: readonly string[]): string =>
  names.every((name) => /^\w+$/.test(name)) ? names.join() : csvOf([names]);

/** The columns of the `turns` projection. */
export const TURNS_HEADER = csvHeader(tables.turns ?? []);

export function turnLines(events: readonly LedgerEvent[]): string[] {
  const rows = turnRowsOf(events).map((turn) => [turn.threadId, ...turnCells(turn)]);
  return rows.length > 0 ? [csvOf(rows)] : [];
}
