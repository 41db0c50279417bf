import { createRequire } from "node:module";
import { styleText } from "node:util";
import type { Block, Tone } from "../projections/blocks.js";
import { gist, visibleLines } from "../projections/visible.js";

const styled =
  (style: Parameters<typeof styleText>[0]) =>
  (text: string): string =>
    styleText(style, text);

/** They colour only if stdout is a terminal, or FORCE_COLOR is set. */
export const colours = {
  bold: styled("bold"),
  dim: styled("dim"),
  red: styled("red"),
  green: styled("green"),
  yellow: styled("yellow"),
  cyan: styled("cyan"),
};

export const screenWidth = (): number => Math.max(40, Math.min(process.stdout.columns || 100, 120));

/** The library is slow to load, and most text has no need of it. */
export const widthOf = (text: string): number =>
  /^[ -~]*$/.test(text) ? text.length : createRequire(import.meta.url)("string-width").default(text);

const LABEL_WIDTH = 11;
const paints: Readonly<Record<Tone, (text: string) => string>> = {
  good: colours.green,
  caution: colours.yellow,
  bad: colours.red,
};

/** Every line of a text gets a margin, so that no text can pass for a line of the record. Only a terminal is wrapped. */
function hang(
  text: string,
  first: string,
  rest: string,
  margin: number,
  paint = (line: string): string => line,
): string {
  const room = screenWidth() - margin;
  const fitting = new RegExp(`.{1,${room}}(?: +|$)|.{${room}}`, "gu");
  const lines = visibleLines(text).flatMap((line) => (process.stdout.isTTY ? (line.match(fitting) ?? [""]) : [line]));
  return lines.map((line, place) => `${place === 0 ? first : rest}${paint(line.trimEnd())}`).join("\n");
}

function grid(rows: readonly (readonly string[])[]): string {
  const [head = [], ...body] = rows;
  const firstWidth = Math.min(48, Math.max(...rows.map(([cell = ""]) => cell.length)) + 1);
  const width = Math.max(16, Math.floor((screenWidth() - firstWidth - 4) / Math.max(1, head.length - 1)) - 2);
  const cells = [head, ...body.map((row) => row.map((cell, column) => gist(cell, column === 0 ? firstWidth : width)))];
  const widths = head.map((_, column) => Math.max(1, ...cells.map((row) => widthOf(row[column] ?? ""))));
  const padded = (cell: string, column: number): string =>
    `  ${cell}${" ".repeat(Math.max(0, (widths[column] ?? 0) - widthOf(cell)))}`;
  const [first = "", ...rest] = cells.map((row) => row.map(padded).join("").trimEnd());
  return [colours.dim(first), ...rest].join("\n");
}

function set(block: Block, under: Block | undefined): string {
  const bar = colours.dim("│ ");
  switch (block.kind) {
    case "title":
      return hang(block.text, "", bar, 2, colours.bold);
    case "heading":
      return `\n${colours.bold(block.text)}`;
    case "aside":
      return under?.kind === "title"
        ? `${hang(block.text, "", "", 0, colours.dim)}\n`
        : `\n${hang(block.text, "", "", 0, colours.dim)}`;
    case "fact": {
      const label = `  ${block.label.padEnd(LABEL_WIDTH - 1)} `;
      return hang(
        block.text,
        colours.dim(label),
        " ".repeat(label.length - 2) + bar,
        label.length,
        block.tone && paints[block.tone],
      );
    }
    case "item": {
      const indent = " ".repeat(under?.kind === "fact" ? LABEL_WIDTH + 2 : under?.kind === "quote" ? 4 : 2);
      return hang(block.text, `${indent}- `, indent + bar, indent.length + 2);
    }
    case "quote":
      return `${block.by ? `  ${colours.cyan(gist(block.by, 200))}\n` : ""}${hang(block.text, `  ${bar}`, `  ${bar}`, 4)}`;
    case "table":
      return grid(block.rows);
  }
}

export function forTerminal(blocks: readonly Block[]): string {
  let under: Block | undefined;
  return blocks
    .map((block) => {
      const text = set(block, under);
      if (block.kind !== "item") under = block;
      return text;
    })
    .join("\n");
}
