import { LedgerError, listed, quoted, refuse } from "../domain/errors.js";
import { caseless } from "../domain/normalized.js";
import { identifierFor, tagKeyFor } from "../projections/names.js";
import { splitList } from "../runner/lists.js";
import { columnKey, readTable, type TableRow } from "./table-file.js";

export interface Question {
  readonly row: number;
  /** The row's own id, where the table has a column of them. */
  readonly id: string | undefined;
  readonly question: string;
  readonly context: string | undefined;
  readonly options: string[] | undefined;
  readonly truth: string | undefined;
  readonly tags: Readonly<Record<string, string>>;
  /** The row's other cells. Unlike tags, they can be erased. */
  readonly metadata: Readonly<Record<string, string>> | undefined;
}

export interface Questions {
  readonly questions: readonly Question[];
  /** The other columns: those kept as tags, and those kept as metadata. */
  readonly tagged: readonly string[];
  readonly untagged: readonly string[];
}

const OWN_COLUMNS = ["question", "context", "options", "truth", "tags"];

function tagsIn(cell: string | undefined): [string, string][] {
  if (cell === undefined) return [];
  if (cell.startsWith("{")) {
    try {
      return Object.entries(JSON.parse(cell)).map(([key, value]) => [key, String(value)]);
    } catch {
      refuse("INVALID_INPUT", "Its tags are not valid JSON.");
    }
  }
  return splitList(cell, ["\n", "|", ";", ","]).map((pair) => {
    const [, key, value] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
    if (!key || !value) return refuse("INVALID_INPUT", `Write the tag ${quoted(pair)} as KEY=VALUE.`);
    return [key.trim(), value.trim()];
  });
}

function questionIn(
  { row, cells }: TableRow,
  idColumn: string | undefined,
  { tagged, untagged }: Omit<Questions, "questions">,
  usual?: string[],
): Question {
  const [question, listedOptions, truth] = [cells.get("question"), cells.get("options"), cells.get("truth")];
  if (question === undefined) refuse("INVALID_INPUT", "It has no question.");
  const id = idColumn && cells.get(idColumn);
  if (idColumn && !id) refuse("INVALID_INPUT", `It has no ${idColumn}, though other rows do.`);
  const options = listedOptions === undefined ? usual : splitList(listedOptions, ["\n", "|", ";", ","]);
  if (listedOptions !== undefined && options?.length === 1)
    refuse("INVALID_INPUT", `${quoted(listedOptions)} is only one option. Put | between options.`);
  if (truth !== undefined && options && !options.some((option) => caseless(option) === caseless(truth)))
    refuse("INVALID_INPUT", `Its truth ${quoted(truth)} is not among its options ${listed(options.map(quoted))}.`);
  const pairs = [...tagged.map((key) => [key, cells.get(key)] as const), ...tagsIn(cells.get("tags"))];
  const tags = Object.fromEntries(
    pairs.flatMap(([key, value]) => (value ? [[tagKeyFor(key), identifierFor(value)]] : [])),
  );
  const others = [...cells].filter(([key]) => untagged.includes(key));
  const metadata = others.length > 0 ? Object.fromEntries(others) : undefined;
  return { row, id: id && identifierFor(id), question, context: cells.get("context"), options, truth, tags, metadata };
}

export function atRow(path: string, row: number, error: unknown): never {
  if (!(error instanceof LedgerError) || error.code === "CANNOT_RUN") throw error;
  return refuse(error.code, `${path}, row ${row}: ${error.message}`, error.path);
}

/** Reads a table with a question in each row. `usualOptions` serve the rows that have none. */
export async function readQuestions(
  path: string,
  tagColumns: readonly string[] | undefined,
  usualOptions?: string[],
): Promise<Questions> {
  const { rows, columns } = await readTable(path, ["question", ...(tagColumns ?? [])]);
  if (rows.length === 0) refuse("INVALID_INPUT", `${path} has no questions under its header.`);
  const idColumn = ["item", "id"].find((key) => rows.some(({ cells }) => cells.has(key)));
  // Tags outlive erasure, so no column becomes one unless it is named.
  const tagged = tagColumns?.map(columnKey) ?? [];
  const untagged = [...columns.keys()].filter((key) => ![idColumn, ...OWN_COLUMNS, ...tagged].includes(key));
  const rowOf = new Map<string, number>();
  const questions = rows.map((row) => {
    try {
      const question = questionIn(row, idColumn, { tagged, untagged }, usualOptions);
      if (question.id === undefined) return question;
      if (rowOf.has(question.id))
        refuse("INVALID_INPUT", `Row ${rowOf.get(question.id)} has the same ${idColumn}. Give each its own.`);
      rowOf.set(question.id, row.row);
      return question;
    } catch (error) {
      return atRow(path, row.row, error);
    }
  });
  return { questions, tagged, untagged };
}
