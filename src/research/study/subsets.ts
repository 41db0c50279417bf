import { median, mostModelsBack } from "../../domain/support.js";
import { type Convened, noThread } from "../../domain/thread.js";
import { byText } from "../order.js";
import { type Grade, type Seat, voteOf } from "./observation.js";
import type { Voted } from "./protocols.js";
import { type Contrast, contrast, drawOf, mean, type Rate, type Row, rateOf, sum, unitsIn } from "./statistics.js";
import { type Maybe, Unknown } from "./unknown.js";

// Replays the blind first round with fewer members. A subset, and a set of right members, is a bit mask over the roster.

/** With fewer items in a half, which subset looks best is mostly chance. */
const FEWEST_ITEMS = 10;
/** The subsets of a larger roster are too many to try, so only its most accurate members take part. */
const MOST_MEMBERS = 12;
const LARGEST_SHOWN = 7;
/** A smaller council is suggested if its accuracy falls short of the whole roster's by no more than this. */
const TOLERANCE = 0.01;

interface Trial extends Row {
  /** In the roster's order. */
  readonly seats: readonly Seat[];
  readonly right: number;
}

interface Subset {
  members: string[];
  accuracy: Rate;
  /** What the thresholds would let go ahead, and how much of that is wrong. */
  cleared: Rate;
  wrong: Rate;
  /** Of these members' first answers, for each thread. */
  tokens: Maybe<number>;
  usd: Maybe<number>;
  /** Its vote against the whole roster's. */
  versusAll: Contrast;
}

/** Of the threads that either of two got wrong, the share that both did, and that share for independent errors. */
type Overlap = { members: [string, string]; both: Rate; ifIndependent: number };

export interface Subsets {
  /** The threads on which the subsets were chosen, and those on which all figures were taken. */
  chosenOn: number;
  reportedOn: number;
  /** The most accurate subset of each size, and last the whole roster. */
  best: Subset[];
  /** The smallest of them that did about as well as the whole roster where they were chosen. */
  suggested: string[];
  /** The mean accuracy of the subsets with this member, less that of those of the same size without it. */
  worth: Map<string, number>;
  overlap: Overlap[];
}

function sizeOf(mask: number): number {
  let size = 0;
  for (let rest = mask; rest > 0; rest &= rest - 1) size++;
  return size;
}

const has = (mask: number, place: number): boolean => (mask & (1 << place)) > 0;
const within = <Item>(mask: number, items: readonly Item[]): Item[] => items.filter((_, place) => has(mask, place));
const maskOf = <Item>(items: readonly Item[], test: (item: Item) => unknown): number =>
  items.reduce((mask, item, place) => (test(item) ? mask | (1 << place) : mask), 0);
const isRight = (subset: number, right: number): boolean => sizeOf(subset & right) * 2 > sizeOf(subset);

/** Gives any subset's accuracy on these trials. */
function accuracyOn(trials: readonly Trial[]): (subset: number) => number {
  const patterns = [...Map.groupBy(trials, ({ right }) => right)];
  return (subset) => sum(patterns, ([right, alike]) => (isRight(subset, right) ? alike.length : 0)) / trials.length;
}

/** Whether the gate would let these first answers go ahead. */
function clearsWith(members: readonly Seat[], escalateBelow: number): (seats: readonly Seat[]) => boolean {
  const roster = members.map((_, place) => String(place));
  const brief = { roster: members.map(({ model }, place) => ({ id: roster[place], model })) };
  const thread = { ...noThread, brief } as unknown as Convened;
  const diverse = new Map<number, boolean>();
  return (seats) => {
    const vote = voteOf(seats.map(({ first }) => first ?? null));
    if (vote === null || seats.length < 2) return false;
    const mask = maskOf(seats, ({ first }) => first === vote);
    const isDiverse = diverse.getOrInsertComputed(mask, () =>
      mostModelsBack(thread, { roster, backers: new Map(within(mask, roster).map((id) => [id, null])), signed: false }),
    );
    const confidence = median(seats.map(({ first, firstConfidence }) => (first === vote ? (firstConfidence ?? 0) : 0)));
    return isDiverse && confidence >= escalateBelow;
  };
}

function subsetOf(mask: number, names: readonly string[], trials: readonly Trial[], escalateBelow: number): Subset {
  const clears = clearsWith(within(mask, trials[0]?.seats ?? []), escalateBelow);
  const cleared = new Set(trials.filter(({ seats }) => clears(within(mask, seats))));
  const rightOf = (subset: number) => (trial: Trial) => isRight(subset, trial.right);
  function spent(key: "firstTokens" | "firstUsd"): Maybe<number> {
    const total = sum(trials, ({ seats }) => sum(within(mask, seats), (seat) => seat[key] ?? Number.NaN));
    return Number.isNaN(total) ? new Unknown("It is not known for every first answer.") : total / trials.length;
  }
  return {
    members: within(mask, names),
    accuracy: rateOf(trials, rightOf(mask)),
    cleared: rateOf(trials, (trial) => cleared.has(trial)),
    wrong: rateOf([...cleared], ({ right }) => !isRight(mask, right), "Nothing would go ahead."),
    tokens: spent("firstTokens"),
    usd: spent("firstUsd"),
    versusAll: contrast(trials, rightOf(mask), rightOf(2 ** names.length - 1)),
  };
}

function overlapOf(a: number, b: number, names: readonly string[], trials: readonly Trial[]): Overlap {
  const errs = (place: number): number => sum(trials, ({ right }) => !has(right, place)) / trials.length;
  const [errsA, errsB] = [errs(a), errs(b)];
  const bothErr = ({ right }: Trial): Grade =>
    has(right, a) && has(right, b) ? undefined : !has(right, a) && !has(right, b);
  return {
    members: [names[a] as string, names[b] as string],
    both: rateOf(trials, bothErr, "Neither erred."),
    ifIndependent: (errsA * errsB) / (errsA + errsB - errsA * errsB) || 0,
  };
}

/** The graded threads of the commonest roster. */
function trialsOf(cases: readonly Voted[]): Trial[] {
  const trials = cases.flatMap(({ unit, detail }) => {
    if (!detail.resolvedAt || detail.seats.length < 2) return [];
    if (detail.seats.some(({ first, firstRight }) => first !== undefined && firstRight === undefined)) return [];
    const seats = detail.seats.toSorted((a, b) => byText(a.model, b.model));
    return { unit, seats, right: maskOf(seats, ({ firstRight }) => firstRight) };
  });
  const rosters = Map.groupBy(trials, ({ seats }) => seats.map(({ model }) => model).join(" "));
  return [...rosters].sort(([nameA, a], [nameB, b]) => b.length - a.length || byText(nameA, nameB))[0]?.[1] ?? [];
}

export function subsetsOf(cases: readonly Voted[], escalateBelow: number): Maybe<Subsets> {
  const halves = Map.groupBy(trialsOf(cases), ({ unit }) => drawOf(unit) < 0.5);
  const [choosing = [], reporting = []] = [halves.get(true), halves.get(false)];
  if (Math.min(unitsIn(choosing), unitsIn(reporting)) < FEWEST_ITEMS)
    return new Unknown(`It needs two halves of ${FEWEST_ITEMS} resolved items each, on one roster of two or more.`);
  const [chosen, reported] = [accuracyOn(choosing), accuracyOn(reporting)];
  const names = (choosing[0] as Trial).seats.map(({ model }, place, seats) => {
    const copy = place - seats.findIndex((seat) => seat.model === model);
    return copy > 0 ? `${model}#${copy + 1}` : model;
  });

  const whole = 2 ** names.length - 1;
  const places = [...names.keys()]
    .sort((a, b) => chosen(1 << b) - chosen(1 << a))
    .slice(0, MOST_MEMBERS)
    .sort((a, b) => a - b);
  const masks = places.reduce((all, place) => all.concat(all.map((mask) => mask | (1 << place))), [0]);
  const tried = masks
    .filter((mask) => mask > 0 && mask !== whole)
    .map((mask) => ({ mask, chosen: chosen(mask), reported: reported(mask) }));
  const bySize = [...Map.groupBy(tried, ({ mask }) => sizeOf(mask))]
    .sort(([a], [b]) => a - b)
    .map(([, alike]) => alike);
  const tops = bySize.map((alike) => alike.reduce((top, next) => (next.chosen > top.chosen ? next : top)).mask);
  const best = [...tops.slice(0, LARGEST_SHOWN), whole];

  function worthOf(place: number): number {
    const gains = bySize.flatMap((alike) => {
      const { along, without } = Object.groupBy(alike, ({ mask }) => (has(mask, place) ? "along" : "without"));
      const accuracy = (some: typeof alike): number => sum(some, (subset) => subset.reported) / some.length;
      return along && without ? accuracy(along) - accuracy(without) : [];
    });
    return mean(gains, (gain) => gain) ?? 0;
  }
  return {
    chosenOn: choosing.length,
    reportedOn: reporting.length,
    best: best.map((mask) => subsetOf(mask, names, reporting, escalateBelow)),
    suggested: within(best.find((mask) => chosen(mask) >= chosen(whole) - TOLERANCE) as number, names),
    worth: new Map(places.map((place) => [names[place] as string, worthOf(place)])),
    overlap: places.flatMap((a) => places.filter((b) => b > a).map((b) => overlapOf(a, b, names, reporting))),
  };
}
