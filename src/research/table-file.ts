import { pipeline, Readable } from "node:stream";
import { CsvError, type Options, parse } from "csv-parse";
import { parse as parseAll } from "csv-parse/sync";
import { listed, quoted, refuse } from "../domain/errors.js";
import { normalized } from "../domain/normalized.js";
import { MAX_DEPTH } from "../domain/vocabulary.js";
import { counted } from "../projections/blocks.js";
import { isObject, type JsonRecord, jsonRecords, LONGEST_RECORD, peek, textOf } from "./text-file.js";

export interface TableRow {
  /** As a spreadsheet numbers it, counting titles, the header and blank rows. In JSON Lines, its line. */
  readonly row: number;
  /** By `columnKey`, trimmed. An empty cell is absent. A JSON value that is not text appears as its JSON. */
  readonly cells: ReadonlyMap<string, string>;
}

export interface Table {
  readonly layout: "comma" | "semicolon" | "tab" | "pipe" | "json";
  readonly headerRow: number | null;
  /** Each column's key, and its name in the file. In JSON Lines it is complete only once the rows are read. */
  readonly columns: ReadonlyMap<string, string>;
  /** To be read once. A row that cannot be split into its columns throws. */
  readonly batches: AsyncIterable<readonly TableRow[]>;
}

/** `Input Tokens` and `input-tokens` are both `input_tokens`. */
export const columnKey = (name: string): string =>
  normalized(name, "NFKC")
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, "_");

const separators = { comma: ",", semicolon: ";", tab: "\t", pipe: "|" } as const;
const MOST_TITLE_ROWS = 100;

const bad = (message: string): never => refuse("INVALID_INPUT", message);

/** Saving a file again on another system changes the line ends inside its cells too. */
const tidy = (cell: string): string => (cell.includes("\r") ? cell.replace(/\r\n?/g, "\n") : cell).trim();

const dialect = (delimiter: string): Options => ({
  delimiter,
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  trim: delimiter !== "\t",
  max_record_size: LONGEST_RECORD,
});

function lacking(path: string, required: readonly string[], names: readonly string[]): never {
  const missing = required.filter((name) => !names.map(columnKey).includes(columnKey(name)));
  const found = names.length > 0 ? `Its columns seem to be ${listed(names.map(quoted))}` : "It is empty";
  return bad(`${path} has no column named ${missing.map(quoted).join(" or ")}. ${found}.`);
}

/** The header is the first row that names every required column, under the separator that gives it the most cells. */
function findHeader(path: string, start: string, required: readonly string[]) {
  const lines = start.split(/\r\n?|\n/, MOST_TITLE_ROWS);
  const candidates = lines.flatMap((text, line) =>
    Object.entries(separators).map(([layout, separator]) => {
      const [names = []]: string[][] = parseAll(text, { ...dialect(separator), skip_records_with_error: true });
      const keys = names.map(columnKey);
      const found = required.filter((name) => keys.includes(columnKey(name))).length;
      return { layout: layout as keyof typeof separators, line, names, found, named: keys.filter(Boolean).length };
    }),
  );
  const [best] = candidates.sort((a, b) => b.found - a.found || (a.found && a.line - b.line) || b.named - a.named);
  if (best?.found === required.length) return best;
  return lacking(path, required, best?.names.filter((name) => name.trim()) ?? []);
}

async function separated(path: string, start: string, text: AsyncGenerator<string>, required: readonly string[]) {
  const { layout, line, names } = findHeader(path, start, required);
  const separator = separators[layout];
  const keys = names.map(columnKey);
  const width = keys.findLastIndex(Boolean) + 1;
  const least = Math.max(...required.map((name) => keys.indexOf(columnKey(name)))) + 1;
  const columns = new Map(keys.flatMap((key, place) => (key ? [[key, tidy(names[place] as string)] as const] : [])));

  function rowOf(record: string[], row: number): TableRow | undefined {
    const values = record.map(tidy);
    const filled = values.findLastIndex(Boolean) + 1;
    // Files that were joined end to end repeat their header.
    if (filled === 0 || keys.every((key, place) => !key || values[place] === tidy(names[place] as string))) return;
    if (filled > width || values.length < least) {
      const advice = filled > width ? `Put quotes around a cell that holds a ${layout}` : "Complete it or remove it";
      bad(`${path}, row ${row} has ${counted(values.length, "cell")}, but the header has ${width}. ${advice}.`);
    }
    const cells = new Map<string, string>();
    values.forEach((value, place) => {
      const key = keys[place];
      if (!key || !value) return;
      const at = (): string => `${path}, row ${row}, column ${quoted(columns.get(key) as string)}`;
      if ((cells.get(key) ?? value) !== value) bad(`${at()}: two columns have this name, and differ. Rename one.`);
      if (value[0] === '"' && swallowsRows(value, separator, width))
        bad(`${at()}: a quote opens here and seems to take in the next rows. Close it, or double it.`);
      cells.set(key, value);
    });
    return cells.size > 0 ? { row, cells } : undefined;
  }

  async function* fromHeader(): AsyncGenerator<string> {
    // Titles are cut off as lines, since they need not obey the rules of quoting.
    let titles = new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n|\\r(?!\\n)|\\n)){${line}}`).exec(start)?.[0].length ?? 0;
    for await (const piece of text) {
      yield piece.slice(titles);
      titles = 0;
    }
  }

  async function* batches(): AsyncGenerator<TableRow[]> {
    const parser = pipeline(Readable.from(fromHeader()), parse(dialect(separator)), () => {});
    let row = line;
    try {
      for await (const first of parser) {
        const batch: TableRow[] = [];
        for (let record = first; record !== null; record = parser.read()) {
          const read = rowOf(record, ++row);
          if (read) batch.push(read);
        }
        yield batch;
      }
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      const fault = error.code === "CSV_MAX_RECORD_SIZE" ? "is over 16 MiB long" : "has a quote out of place";
      const advice = "Put quotes around a cell that holds one, and double those inside it";
      bad(`${path}, row ${line + Number(error.records) + 1} ${fault}. ${advice}.`);
    }
  }
  return { layout, headerRow: line + 1, columns, batches: batches() };
}

const swallowsRows = (cell: string, separator: string, width: number): boolean =>
  cell.includes("\n") && cell.split(separator).length >= width && (separator === "\t" || !/^"[^\n]*"/.test(cell));

const fitsDepth = (value: unknown, room: number): boolean =>
  typeof value !== "object" ||
  value === null ||
  (room > 0 && Object.values(value).every((part) => fitsDepth(part, room - 1)));

function cellOf(value: unknown): string | undefined {
  if (typeof value === "string") return tidy(value);
  if (value === null) return "";
  return fitsDepth(value, MAX_DEPTH) ? JSON.stringify(value) : undefined;
}

function jsonTable(path: string, text: AsyncGenerator<string>, required: readonly string[]): Table {
  const columns = new Map<string, string>();
  const keyOf = new Map<string, string>();
  function rowOf({ value: record, line: row, fault }: JsonRecord): TableRow {
    if (fault) bad(`${path}, row ${row}: ${fault.message}`);
    if (!isObject(record)) return bad(`${path}, row ${row} is not a JSON object. Write one object a row.`);
    const cells = new Map<string, string>();
    for (const [name, value] of Object.entries(record)) {
      if (!keyOf.has(name)) columns.set(keyOf.set(name, columnKey(name)).get(name) as string, name);
      const key = keyOf.get(name) as string;
      const at = (): string => `${path}, row ${row}, column ${quoted(name)}`;
      const cell = cellOf(value) ?? bad(`${at()}: this value is nested too deeply. Flatten it.`);
      if (Number.isInteger(value) && !Number.isSafeInteger(value) && required.map(columnKey).includes(key))
        bad(`${at()}: this number has too many digits to be read exactly. Put it in quotes.`);
      if (cell && (cells.get(key) ?? cell) !== cell) bad(`${at()}: two keys have this name, and differ. Rename one.`);
      if (cell) cells.set(key, cell);
    }
    return { row, cells };
  }
  async function* batches(): AsyncGenerator<TableRow[]> {
    for await (const records of jsonRecords(path, text)) yield records.map(rowOf).filter(({ cells }) => cells.size > 0);
    if (required.some((name) => !columns.has(columnKey(name)))) lacking(path, required, [...columns.values()]);
  }
  return { layout: "json", headerRow: null, columns, batches: batches() };
}

/** Opens CSV, TSV, JSON Lines or a JSON array, whatever the file's name. `required` needs at least one column. */
export async function openTable(path: string, required: readonly string[]): Promise<Table> {
  const source = textOf(path);
  const { start, whole } = await peek(source);
  try {
    return /^\s*(\[\s*)?\{\s*["}]|^\s*\[\s*\]\s*$/.test(start)
      ? jsonTable(path, whole, required)
      : await separated(path, start, whole, required);
  } catch (error) {
    await source.return(undefined);
    throw error;
  }
}

/** All the rows of a table that fits in memory. */
export async function readTable(path: string, required: readonly string[]): Promise<Table & { rows: TableRow[] }> {
  const table = await openTable(path, required);
  return { ...table, rows: (await Array.fromAsync(table.batches)).flat() };
}
