import { gist, visible } from "../projections/visible.js";
import type { SqlRows, SqlValue } from "../stores/projections.js";
import { colours, widthOf } from "./terminal.js";

/** Enough for a time, or for the start of a sentence. */
const NARROWEST = 24;
/** In a file or a pipe nothing is cut, but one long cell must not pad every other row. */
const WIDEST_PADDING = 60;
const GAP = "  ";

const textOf = (value: SqlValue): string => (value === null ? "" : String(value));
const oneLine = (text: string): string => visible(text.replace(/\r?\n/g, " "));

/** Narrows the widest columns until the table fits, or until they cannot be read any narrower. */
function fitted(widths: readonly number[], room: number): number[] {
  const capped = (cap: number): number[] => widths.map((width) => Math.min(width, cap));
  let cap = room;
  while (cap > NARROWEST && capped(cap).reduce((sum, width) => sum + width + GAP.length, -GAP.length) > room) cap--;
  return capped(cap);
}

export interface SqlTable {
  readonly head: string;
  lines(rows: SqlRows["rows"]): string[];
  /** Whether any cell so far was cut to fit the terminal. */
  wasCut(): boolean;
}

/** A table that takes its widths from the first rows, so that a result of any length prints as it is read. */
export function sqlTable({ columns, rows: first }: SqlRows): SqlTable {
  const room = process.stdout.isTTY ? process.stdout.columns || 100 : undefined;
  const natural = columns.map((name, place) =>
    Math.max(
      ...[name, ...first.map((row) => textOf(row[place] ?? null))].map((text) => widthOf(oneLine(text.slice(0, 400)))),
    ),
  );
  const widths = room ? fitted(natural, room) : natural.map((width) => Math.min(width, WIDEST_PADDING));
  const numeric = columns.map((_, place) => first.length > 0 && first.every((row) => typeof row[place] !== "string"));
  let cut = false;

  function cell(value: SqlValue, place: number): string {
    const width = widths[place] as number;
    let text = oneLine(textOf(value));
    if (room && text.length > Math.max(width, NARROWEST)) [text, cut] = [gist(text, Math.max(width, NARROWEST)), true];
    const padding = " ".repeat(text.length > 400 ? 0 : Math.max(0, width - widthOf(text)));
    return numeric[place] ? padding + text : text + padding;
  }
  const line = (row: readonly SqlValue[]): string => row.map(cell).join(GAP).trimEnd();
  return { head: colours.dim(line(columns)), lines: (rows) => rows.map(line), wasCut: () => cut };
}
