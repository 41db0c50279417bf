import { crc32 } from "node:zlib";
import { listed, quoted, refuse } from "../../domain/errors.js";
import { normalized } from "../../domain/normalized.js";
import { counted } from "../../projections/blocks.js";
import { tagKeyFor, threadIdFor } from "../../projections/names.js";
import type { Draft } from "../draft.js";
import { openTable, type Table, type TableRow } from "../table-file.js";
import { type Grouping, itemsOf, openGrouping } from "./grouping.js";
import { confidenceOf, roundOf } from "./numbers.js";
import { type Candidate, type FileReading, failed, type Job, newDraft } from "./source.js";
import { Vocabulary } from "./table-answers.js";
import { type Columns, columnsFor, fields } from "./table-columns.js";
import { debateOf, draftDebate, NO_ANSWER, type Row, type Sheet } from "./table-debate.js";

/** What only the whole file can show about the way it writes numbers and names. */
class FileTraits {
  readonly taken = new Set<string>();
  readonly marks = new Set<string>();
  readonly vocabulary = new Vocabulary();
  readonly rowsInRound: [number, number] = [0, 0];
  shares = 0;
  percentages = 0;
  firstPercentage: { row: number; text: string } | undefined;

  observe({ row, cells }: TableRow, { of }: Columns): void {
    const [confidence, round] = [cells.get(of.confidence), cells.get(of.round)];
    const number = round === undefined ? undefined : roundOf(round);
    if (number === 0 || number === 1) this.rowsInRound[number]++;
    const value = confidence === undefined ? undefined : confidenceOf(confidence, 1);
    if (confidence === undefined || value === undefined) return;
    if (/[.,]/.test(confidence)) this.marks.add(confidence.includes(",") ? "comma" : "point");
    if (confidence.endsWith("%")) return;
    if (value <= 1) this.shares++;
    else if (this.percentages++ === 0) this.firstPercentage = { row, text: confidence };
  }
}

/** Joins several cells into one name, without ambiguity. */
const nameFrom = (parts: readonly string[]): string =>
  parts.length > 1 && parts.some((part) => part.includes(" ")) ? JSON.stringify(parts) : parts.join(" ");

async function gather(table: Table, columns: Columns, grouping: Grouping<Row>, job: Job, reading: FileReading) {
  const { of, thread, tags } = columns;
  const used = new Set([...Object.values(of), ...thread, ...tags.values()]);
  const names = new Set([of.member, of.model, ...tags.values()]);
  const traits = new FileTraits();
  const { missing } = job.options;
  const unlessGap = (cell: string | undefined): string | undefined =>
    cell === undefined || (missing ? missing.includes(cell) : NO_ANSWER.test(cell)) ? undefined : cell;
  for await (const batch of table.batches) {
    for (const tableRow of batch) {
      const { row, cells } = tableRow;
      const parts = thread.map((column) => cells.get(column));
      if (!cells.has(of.member) && !cells.has(of.answer)) {
        if (reading.notes.length < 20) reading.notes.push(`Row ${row} has no member and no answer: passed over.`);
        continue;
      }
      if (parts.includes(undefined)) {
        // Some thread would be imported without this row, so the whole file is refused.
        const column = thread[parts.indexOf(undefined)] as string;
        const place = `${reading.file}, row ${row}, column ${quoted(table.columns.get(column) ?? column)}`;
        refuse("INVALID_INPUT", `${place} is empty. Name the thread in every row.`);
      }
      const kept: Row = { row, cells: [], rest: 0 };
      for (const [column, cell] of cells) {
        if (used.has(column)) kept.cells.push([column, cell]);
        else kept.rest ^= crc32(`${column}=${cell}`);
        if (names.has(column) && cell.includes("--")) traits.taken.add(cell);
      }
      const key = normalized(nameFrom(parts as string[]));
      if (key.includes("--")) traits.taken.add(key);
      traits.observe(tableRow, columns);
      traits.vocabulary.observe(key, row, unlessGap(cells.get(of.answer)), unlessGap(cells.get(of.truth)));
      grouping.add(key, kept);
      reading.records++;
    }
    job.onRecords(batch.length);
  }
  const found = fields.filter((field) => field !== "thread" && table.columns.has(of[field]));
  const nameOf = (column: string): string => table.columns.get(column) ?? column;
  reading.layout = table.layout;
  reading.headerRow = table.headerRow;
  reading.columns = Object.fromEntries([
    ["thread", thread.map(nameOf).join("+")],
    ...found.map((field) => [field, nameOf(of[field])]),
    ...[...tags].filter(([key]) => key !== "item").map(([key, column]) => [`tag ${key}`, nameOf(column)]),
  ]);
  reading.ignoredColumns = [...table.columns.keys()].filter((column) => !used.has(column)).map(nameOf);
  return traits;
}

function sheetOf(table: Table, columns: Columns, traits: FileTraits, job: Job, { file, records }: FileReading): Sheet {
  const { confidenceScale, decimal } = job.options;
  if (records === 0) refuse("INVALID_INPUT", `${file} has no rows of answers under its header. Check the file.`);
  // Here 1 could mean 1% or 100%, so the whole file is refused.
  if (!confidenceScale && traits.firstPercentage && traits.percentages > traits.shares) {
    const { row, text } = traits.firstPercentage;
    refuse(
      "INVALID_INPUT",
      `${file}, row ${row}, column ${quoted(table.columns.get(columns.of.confidence) as string)}: ${quoted(text)} is above 1, like most of this column. If these are percentages, add --confidence-scale 100.`,
    );
  }
  const shown = traits.marks.size === 1 ? ([...traits.marks][0] as Sheet["mark"]) : undefined;
  const usual = table.layout === "comma" || table.layout === "json" ? "point" : undefined;
  const [zeroth, first] = traits.rowsInRound;
  return {
    job,
    columns,
    names: table.columns,
    taken: traits.taken,
    mark: decimal ?? shown ?? usual,
    firstRound: zeroth * 2 > first ? 0 : 1,
    repeats: 0,
  };
}

/** Refuses truths in another code than the answers, which would score every thread as wrong. */
function checkTruths(vocabulary: Vocabulary, { names, columns, mark }: Sheet, file: string): void {
  const truth = vocabulary.miscodedTruth(mark);
  if (!truth) return;
  const place = `${file}, row ${truth.row}, column ${quoted(names.get(columns.of.truth) as string)}`;
  const answers = listed([...vocabulary.answers].slice(0, 4).map(quoted));
  refuse(
    "INVALID_INPUT",
    `${place}: neither ${quoted(truth.text)} nor any other truth is among this file's answers, such as ${answers}. Write the truths as the answers are written. If every answer really is wrong, list the answers and truths in --options.`,
  );
}

async function* readFile(file: string, columns: Columns, job: Job): AsyncGenerator<Candidate> {
  const reading = job.reading(file);
  using grouping = openGrouping<Row>();
  try {
    const table = await openTable(file, columns.required);
    const traits = await gather(table, columns, grouping, job, reading);
    const sheet = sheetOf(table, columns, traits, job, reading);
    const { prefix = "", options } = job.options;
    if (!options) checkTruths(traits.vocabulary, sheet, file);
    let someHaveOneOption = false;
    for (const group of grouping.groups()) {
      const threadId = job.named(prefix + group.key, threadIdFor(group.key, prefix, traits.taken));
      const name = threadId === prefix + group.key ? undefined : group.key;
      function draft(): Draft {
        const debate = debateOf(itemsOf(group), sheet);
        const drafted = draftDebate(newDraft(job, { file, threadId, at: null }), debate, name);
        someHaveOneOption ||= debate.options.length === 1;
        return drafted;
      }
      yield { file, threadId, draft };
    }
    if (sheet.repeats > 0) reading.notes.push(`${counted(sheet.repeats, "repeated row")} counted once.`);
    const used = !options && someHaveOneOption ? traits.vocabulary.options(sheet.mark) : [];
    if (used.length === 2) {
      const both = used.map(quoted).join(" and ");
      reading.notes.push(`The only answers are ${both}. --options would offer both in threads that use just one.`);
    }
  } catch (error) {
    yield failed(file, error);
  }
}

/** Each file stands alone: two experiments that number their threads alike must not be mixed. */
export async function* readTables(files: readonly string[], job: Job): AsyncGenerator<Candidate> {
  const columns = columnsFor(job.options);
  for (const name of job.options.tags ?? []) job.named(name.trim(), tagKeyFor(name));
  for (const file of files) yield* readFile(file, columns, job);
}
