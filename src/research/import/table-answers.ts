import { caseless, numberKey } from "../../domain/normalized.js";
import { MAX_MEMBERS, MAX_ROUNDS } from "../../domain/vocabulary.js";
import { byText } from "../order.js";
import { type DecimalMark, withPoint } from "./numbers.js";

/** Two answers in a table are the same where this is. */
export const answerKey = (answer: string): string => numberKey(caseless(answer));

/** A thread's own options: one spelling of each answer, whatever the order of the rows. */
export function optionsAmong(cells: readonly string[], mark: DecimalMark): string[] {
  const spellings = new Map<string, string>();
  for (const cell of [...new Set(cells)].sort((a, b) => a.length - b.length || byText(b, a))) {
    const answer = withPoint(cell, mark);
    if (!spellings.has(answerKey(answer))) spellings.set(answerKey(answer), answer);
  }
  return [...spellings].sort(([a], [b]) => byText(a, b)).map(([, answer]) => answer);
}

/** The option that a cell means. Options given as `3.1` and `3.10` stay apart. */
export function optionFor(cell: string, options: readonly string[], mark: DecimalMark): string | undefined {
  if (options.includes(cell)) return cell;
  const [exact, loose] = [caseless(cell), answerKey(withPoint(cell, mark))];
  const alike = options.filter((option) => answerKey(option) === loose);
  return options.find((option) => caseless(option) === exact) ?? (alike.length === 1 ? alike[0] : undefined);
}

/** Two cells that are the same number under one decimal mark and not under the other, such as `1,000` and `1000`. */
export function ambiguousPair(cells: readonly string[]): [string, string] | undefined {
  const figures = [...new Set(cells)].filter((cell) => cell.length <= 64 && /^[-+\d.,' ]+$/.test(cell));
  // More than there can be turns: the thread is about to be refused for that.
  if (figures.length > 2 * MAX_MEMBERS * MAX_ROUNDS) return undefined;
  const same = (a: string, b: string, mark: DecimalMark): boolean =>
    answerKey(withPoint(a, mark)) === answerKey(withPoint(b, mark));
  for (const a of figures.filter((figure) => /[.,]\d{3}$/.test(figure))) {
    const b = figures.find((other) => same(a, other, "point") !== same(a, other, "comma"));
    if (b !== undefined) return [a, b];
  }
  return undefined;
}

/** The only mark under which these cells are all numbers, if there is one. `3,5` shows it, and `3,500` does not. */
export const markShownBy = (cells: readonly string[]): DecimalMark =>
  cells.some((cell) => /^[+-]?\d+,(\d{1,2}|\d{4,})$|^[+-]?0,\d+$/.test(cell)) ? "comma" : "point";

/** A file with more distinct cells than this is not checked for miscoded truths. */
const MOST_CELLS = 10_000;
const LONGEST_CELL = 200;
/** With more distinct numbers than this, the answers are values and not codes for options. */
const MOST_CODES = 10;
/** With fewer threads, every answer may simply be wrong. */
const ENOUGH_THREADS = 3;

const isNumber = (cell: string): boolean => /^[-+]?[\d.,]*\d$/.test(cell);

/** The different answers and truths of a whole table. */
export class Vocabulary {
  readonly answers = new Set<string>();
  private readonly truths = new Set<string>();
  private readonly resolved = new Set<string>();
  private firstTruth: { row: number; text: string } | undefined;

  private get isFull(): boolean {
    return this.answers.size + this.truths.size >= MOST_CELLS;
  }

  observe(thread: string, row: number, answer: string | undefined, truth: string | undefined): void {
    if (this.isFull) return;
    if (answer !== undefined) this.answers.add(answer.slice(0, LONGEST_CELL));
    if (truth === undefined) return;
    this.truths.add(truth.slice(0, LONGEST_CELL));
    this.firstTruth ??= { row, text: truth };
    if (this.resolved.size < ENOUGH_THREADS) this.resolved.add(thread);
  }

  /** One spelling of each answer and truth. */
  options(mark: DecimalMark | undefined): string[] {
    const cells = [...this.answers, ...this.truths];
    return optionsAmong(cells, mark ?? markShownBy(cells));
  }

  /** The first truth, if the truths seem to be written in another code than the answers. */
  miscodedTruth(known: DecimalMark | undefined): { row: number; text: string } | undefined {
    const [answers, truths] = [[...this.answers], [...this.truths]];
    if (this.isFull || answers.length === 0 || this.resolved.size < 2) return undefined;
    const marks: DecimalMark[] = known ? [known] : ["point", "comma"];
    const overlap = (mark: DecimalMark): boolean =>
      this.options(mark).length < optionsAmong(answers, mark).length + optionsAmong(truths, mark).length;
    if (marks.some(overlap)) return undefined;
    const [inFigures, truthInFigures] = [answers.every(isNumber), truths.every(isNumber)];
    if (inFigures !== truthInFigures) return this.firstTruth;
    const isOpenEnded = inFigures && answers.length > MOST_CODES;
    return this.resolved.size >= ENOUGH_THREADS && !isOpenEnded ? this.firstTruth : undefined;
  }
}
