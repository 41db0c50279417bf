import type { DecimalMark } from "./numbers.js";
import { markShownBy, optionsAmong } from "./table-answers.js";

/** A file with more different cells than this is not judged. */
const MOST_CELLS = 10_000;
const LONGEST_CELL = 200;
/** More different numbers than this are results of sums, and no code for options. */
const MOST_CODES = 10;
/** Fewer threads may well all be wrong. */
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
