import { listed, quoted, refuse } from "../../domain/errors.js";
import type { Tokens } from "../../domain/facts.js";
import { normalized } from "../../domain/normalized.js";
import { seatedIds } from "../../domain/thread.js";
import { MAX_MEMBERS, MAX_ROUNDS } from "../../domain/vocabulary.js";
import { identifierFor, memberIdFor } from "../../projections/names.js";
import type { Draft, DraftCommand } from "../draft.js";
import { byText } from "../order.js";
import { confidenceOf, countOf, type DecimalMark, roundOf } from "./numbers.js";
import { type Job, suppliedSkip } from "./source.js";
import { ambiguousPair, markShownBy, optionFor, optionsAmong } from "./table-answers.js";
import type { Columns } from "./table-columns.js";

/** A row as it is kept until its thread is complete. `rest` is a checksum of the columns that are not read. */
export interface Row {
  readonly row: number;
  readonly cells: [column: string, cell: string][];
  rest: number;
}

/** What holds for a whole file. */
export interface Sheet {
  readonly job: Job;
  readonly columns: Columns;
  readonly names: ReadonlyMap<string, string>;
  readonly taken: ReadonlySet<string>;
  readonly mark: DecimalMark | undefined;
  readonly firstRound: 0 | 1;
  repeats: number;
}

interface Turn {
  readonly row: number;
  readonly answer: string | null;
  readonly confidence: number | undefined;
  readonly rationale: string | undefined;
  readonly tokens: Tokens;
}

/** One thread's rows, checked. Nothing in it depends on their order. */
interface Debate {
  readonly question: string | undefined;
  readonly options: readonly string[];
  readonly truth: string | undefined;
  readonly tags: Record<string, string>;
  readonly members: readonly { id: string; name: string }[];
  /** Each round's number in the table, and its turns by member's name. */
  readonly rounds: readonly (readonly [number, ReadonlyMap<string, Turn>])[];
}

const NO_NUMBER = /^(nan|na|<na>|#?n\/a|null|none|-)$/i;
/** How R, pandas, databases and spreadsheets write a missing value. A member might mean one of these, too. */
export const NO_ANSWER = /^(NA|<NA>|NaN|nan|null|NULL|#N\/A)$/;
const SEPARATE = "If these are different threads, name them by several columns, as in --map thread=item+condition.";

class Cells {
  private readonly cells: Map<string, string>;
  constructor(
    readonly kept: Row,
    private readonly sheet: Sheet,
  ) {
    const { missing } = sheet.job.options;
    this.cells = new Map(missing ? kept.cells.filter(([, cell]) => !missing.includes(cell)) : kept.cells);
  }

  text = (column: string): string | undefined => this.cells.get(column);

  refuse(column: string, fault: string): never {
    const name = quoted(this.sheet.names.get(column) ?? column);
    return refuse("INVALID_INPUT", `row ${this.kept.row}, column ${name}: ${fault}`);
  }

  number(column: string, read: (text: string) => number | undefined, advice: string): number | undefined {
    const text = this.text(column);
    if (text === undefined || NO_NUMBER.test(text)) return undefined;
    return read(text) ?? this.refuse(column, `${quoted(text)} ${advice}`);
  }
}

/** What the rows say of their whole thread. One row is enough, and all that say it must agree. */
function agreed(rows: readonly Cells[], column: string, meaning: (text: string, row: Cells) => string) {
  let first: { row: number; text: string; meant: string } | undefined;
  for (const row of rows) {
    const text = row.text(column);
    if (text === undefined || text === first?.text) continue;
    const meant = meaning(text, row);
    first ??= { row: row.kept.row, text, meant };
    if (meant === first.meant) continue;
    row.refuse(column, `${quoted(text)} differs from ${quoted(first.text)} in row ${first.row}. Mend one. ${SEPARATE}`);
  }
  return first?.meant;
}

function answersOf(rows: readonly Cells[], { columns: { of }, job, mark: known }: Sheet) {
  const cells = rows.flatMap((row) => [row.text(of.answer) ?? [], row.text(of.truth) ?? []].flat());
  const mark = known ?? markShownBy(cells);
  const given = job.options.options?.map((option) => option.trim());
  const options = given ?? optionsAmong(cells, mark);
  const doubt = known ? undefined : ambiguousPair(cells);
  const meaning = (column: string, text: string, row: Cells): string => {
    if (doubt?.[0] === text)
      row.refuse(column, `${quoted(text)} may or may not be ${quoted(doubt[1])}. Add --decimal point or comma.`);
    const option = optionFor(text, options, mark);
    const looksMissing = NO_ANSWER.test(text) || (column === of.truth && /^(None|N\/A|n\/a)$/.test(text));
    if (looksMissing && !job.options.missing && !(given && option))
      row.refuse(
        column,
        `${quoted(text)} may be an answer or a gap. For a gap add --missing '${text}', else --missing ''.`,
      );
    return option ?? row.refuse(column, `${quoted(text)} is not among the options ${listed(options.map(quoted))}.`);
  };
  return { options, meaning };
}

function tokensOf(row: Cells, { columns: { of }, mark, job, taken }: Sheet): Tokens {
  const count = (column: string): number | undefined =>
    row.number(column, (text) => countOf(text, mark), "is not plainly a whole number. Write digits alone.");
  const [input, model] = [count(of.input_tokens), normalized(row.text(of.model) ?? "") || undefined];
  // Anthropic reports cached input apart from the rest.
  const cached = (count(of.cache_read_input_tokens) ?? 0) + (count(of.cache_creation_input_tokens) ?? 0);
  return {
    input: input === undefined ? undefined : input + cached,
    output: count(of.output_tokens),
    thinking: count(of.thinking_tokens),
    model: model && job.named(model, identifierFor(model, taken)),
  };
}

function confidenceIn(row: Cells, { columns, job }: Sheet): number | undefined {
  const read = (text: string): number | undefined => {
    const share = confidenceOf(text, job.options.confidenceScale ?? 1);
    return share !== undefined && share <= 1 ? share : undefined;
  };
  return row.number(columns.of.confidence, read, "is not a confidence. Write it from 0 to 1, or as in 85%.");
}

function roundsOf(rows: readonly Cells[], sheet: Sheet, turnOf: (row: Cells) => Turn): Debate["rounds"] {
  const { of } = sheet.columns;
  const numbered = rows.some((row) => row.text(of.round) !== undefined);
  const rounds = new Map<number, Map<string, Turn>>();
  const rests = new Map<Turn, number>();
  for (const row of rows) {
    const member = normalized(row.text(of.member) ?? row.refuse(of.member, "it is empty. Name who answered."));
    const round = numbered
      ? (row.number(of.round, roundOf, "is not a round. Number the rounds from 0 or 1.") ??
        row.refuse(of.round, "it is empty, but other rows of this thread have a round. Number it."))
      : sheet.firstRound;
    const turns = rounds.get(round) ?? new Map<string, Turn>();
    const [turn, earlier] = [turnOf(row), turns.get(member)];
    if (!earlier) {
      rounds.set(round, turns.set(member, turn));
      rests.set(turn, row.kept.rest);
    } else if (
      rests.get(earlier) === row.kept.rest &&
      JSON.stringify({ ...turn, row: earlier.row }) === JSON.stringify(earlier)
    ) {
      sheet.repeats++;
    } else {
      const advice = numbered ? "Remove one, or give each seat its own name" : "Add a round column, or name each seat";
      const fault = `${quoted(member)} has a different row for the same turn, row ${earlier.row}`;
      row.refuse(of.member, `${fault}. ${advice}. ${SEPARATE}`);
    }
    if (rounds.size > MAX_ROUNDS) row.refuse(of.round, `a thread has at most ${MAX_ROUNDS} rounds. Remove the rest.`);
    if (turns.size > MAX_MEMBERS) row.refuse(of.member, `a thread has at most ${MAX_MEMBERS} members. ${SEPARATE}`);
  }
  return [...rounds].sort(([a], [b]) => a - b);
}

function membersOf(rows: readonly Cells[], rounds: Debate["rounds"], sheet: Sheet): Debate["members"] {
  const { columns, job, taken, firstRound } = sheet;
  const rowOf = (turn: Turn | undefined): Cells => rows.find(({ kept }) => kept.row === turn?.row) as Cells;
  const names = [...new Set(rounds.flatMap(([, turns]) => [...turns.keys()]))].sort(byText);
  const lowered = names.map((name) => name.toLowerCase());
  names.forEach((name, place) => {
    const twin = names[lowered.indexOf(lowered[place] as string)] as string;
    if (twin === name || rounds.some(([, turns]) => turns.has(name) && turns.has(twin))) return;
    const row = rowOf(rounds.find(([, turns]) => turns.has(name))?.[1].get(name));
    row.refuse(columns.of.member, `${quoted(name)} may or may not be ${quoted(twin)}. Spell one member one way.`);
  });
  const [opening, turns] = rounds[0] as Debate["rounds"][number];
  // Without its first round, a thread's later answers would count as independent ones.
  if (opening > (names.length > 1 ? firstRound : 1)) {
    const fault = `this thread starts at round ${opening}, but a first round here is ${firstRound}`;
    rowOf([...turns.values()][0]).refuse(columns.of.round, `${fault}. Add that round, or renumber these.`);
  }
  return names.map((name) => ({ name, id: job.named(name, memberIdFor(name, taken)) }));
}

export function debateOf(kept: readonly Row[], sheet: Sheet): Debate {
  const { columns, job, taken } = sheet;
  const { of } = columns;
  const rows = kept.map((row) => new Cells(row, sheet));
  const tags: Record<string, string> = {};
  for (const [key, column] of columns.tags) {
    const value = agreed(rows, column, (text) => normalized(text));
    if (value !== undefined) tags[key] = job.named(value, identifierFor(value, taken));
  }
  const question = agreed(rows, of.question, (text) => normalized(text));
  const { options, meaning } = answersOf(rows, sheet);
  const truth = agreed(rows, of.truth, (text, row) => meaning(of.truth, text, row));
  const rounds = roundsOf(rows, sheet, (row) => {
    const answer = row.text(of.answer);
    return {
      row: row.kept.row,
      answer: answer === undefined ? null : meaning(of.answer, answer, row),
      confidence: confidenceIn(row, sheet),
      rationale: row.text(of.rationale),
      tokens: tokensOf(row, sheet),
    };
  });
  return { question, options, truth, tags, rounds, members: membersOf(rows, rounds, sheet) };
}

function convene({ question, options, tags, members, rounds }: Debate, sourceThread: string | undefined): DraftCommand {
  const modelBindings = members.map(({ id, name }) => ({
    id,
    model: rounds.map(([, turns]) => turns.get(name)?.tokens.model).find(Boolean),
    name: name === id ? undefined : name,
  }));
  return {
    type: "convene",
    supplied: question === undefined || undefined,
    data: {
      question: question ?? "(The table does not give the question.)",
      options: options.length > 0 ? options : undefined,
      modelBindings,
      maxRounds: rounds.length,
      tags: Object.keys(tags).length > 0 ? tags : undefined,
      metadata: sourceThread === undefined ? undefined : { sourceThread },
    },
  };
}

/** Sends a table's turns through the rules. Whatever the rules need and the table lacks is marked as supplied. */
export function draftDebate(draft: Draft, debate: Debate, sourceThread: string | undefined): Draft {
  const { members, rounds, truth } = debate;
  const held = new Map<string, string | null>();
  const turnOf = (round: number, actor: string, answer: string | null, more?: object): DraftCommand =>
    round === 0
      ? { type: "propose", actor, data: { answer, ...more } }
      : { type: "critique", actor, data: { revisedAnswer: answer, changedMind: answer !== held.get(actor), ...more } };

  draft.add(convene(debate, sourceThread));
  rounds.forEach(([number, turns], round) => {
    const isLast = round === rounds.length - 1;
    const afterGap = round > 0 && number !== (rounds[0]?.[0] as number) + round;
    for (const { id, name } of members) {
      const turn = turns.get(name);
      if (turn) {
        const { answer, confidence, rationale, tokens, row } = turn;
        const sourceRound = afterGap ? number : undefined;
        draft.add({ ...turnOf(round, id, answer, { confidence, rationale, sourceRound }), tokens }, `row ${row}`);
        held.set(id, answer);
        continue;
      }
      const seated = seatedIds(draft.thread);
      if (!seated.includes(id)) continue;
      // A skip is for good, and another round needs two seats. Otherwise the seat just keeps what it held.
      const leaves = !rounds.slice(round).some(([, later]) => later.has(name)) && (isLast || seated.length > 2);
      if (leaves) {
        draft.add(suppliedSkip("member", "other", "The table has no later row of this member.", { member: id }));
      } else {
        held.set(id, held.get(id) ?? null);
        draft.add({ ...turnOf(round, id, held.get(id) ?? null), supplied: true });
      }
    }
    if (round > 0 || isLast) draft.add({ type: "synthesize", supplied: true, data: isLast ? {} : { final: false } });
  });
  if (truth !== undefined) draft.add({ type: "resolve", data: { answer: truth } });
  return draft;
}
