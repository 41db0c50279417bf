import { bareName } from "../families.js";
import { caseless, numberKey } from "../normalized.js";
import type { AppliedGate, LearnedGate } from "../policy.js";
import { isLost } from "../support.js";
import type { CrossModel } from "./schemas.js";
import { type Council, hasMajority, standings, turnsOf } from "./standing.js";

// A learned gate scores a decision by a weighted sum. Weights and features are integers, so every machine gets the
// same score. Stored threads depend on these features: another set needs a new `format` of gate.

type Finding = Pick<CrossModel["synthesis"], "convergence" | "position" | "dissenters">;

/** The value of a feature that holds in full. */
export const ONE = 100;
/** A score is the log-odds that the decision is right, times this. */
export const SCORE_SCALE = 100_000;

/** Confidences, in hundredths, between which the score is linear. They lie closer where models' answers crowd. */
const KNOTS = [0, 50, 70, 80, 90, 95, 100];

/** A gate knows a seat by its model, whichever provider serves it. */
export const modelName = ({ id, model }: { id: string; model?: string | undefined }): string =>
  bareName(model ?? id).toLowerCase() || id;

/** An import may spell an option as its truth does, so the spelling must not tell a gate which answers were right. */
export const optionName = (option: string): string => numberKey(caseless(option));

/** Agreement on an option says nothing of agreement in free text, so each makes another kind of council. */
export const kindOf = ({ models, freeText }: { models: readonly string[]; freeText: boolean }): string =>
  JSON.stringify([models.toSorted(), freeText]);

const own = <Value>(values: Readonly<Record<string, Value>>, key: string | undefined): Value | undefined =>
  key !== undefined && Object.hasOwn(values, key) ? values[key] : undefined;

/** The part of a gate that concerns one council. It has no weights if the gate never saw such a council. */
export function applyGate(
  gate: LearnedGate | AppliedGate,
  roster: CrossModel["brief"]["roster"],
  options: readonly string[],
  tags: Readonly<Record<string, string>>,
): AppliedGate {
  const { id, maxError, learnedAt, threshold } = gate;
  const promise = { id, maxError, learnedAt, threshold };
  const models = roster.map(modelName);
  // A replay or a fork brings the gate as it was applied. A fork may have seated another model.
  if (!("format" in gate)) return gate.weights?.seats.every(({ model }, at) => model === models[at]) ? gate : promise;

  const tagged = gate.by ? own(gate.by.values, own(tags, gate.by.tag)) : { bias: 0, seat: [] };
  const kind = kindOf({ models, freeText: options.length === 0 });
  const known = gate.councils.find((council) => kindOf(council) === kind);
  if (!tagged || !known) return promise;
  const seats = models.map((model) => ({
    model,
    weights: (own(gate.models, model) ?? []).map((weight, at) => weight + (tagged.seat[at] ?? 0)),
  }));
  const optionWeights = options.map((option) => own(gate.options, optionName(option)) ?? 0);
  return { ...promise, weights: { bias: known.bias + tagged.bias, options: optionWeights, seats } };
}

const hundredths = (turn: { facts: { confidence: number | null } } | undefined): number =>
  Math.round((turn?.facts.confidence ?? 0) * ONE);

/**
 * What each seat says for or against the decision. The first nine features take the weaker of its blind answer and
 * its last, so a gate that never saw a debate gives no credit for agreement that a debate made.
 */
export function seatFeatures(thread: Council, { dissenters }: Finding): number[][] {
  const holders = standings(thread).filter(({ actor }) => !dissenters.includes(actor));
  const held = holders.map(({ facts }) => facts.position);
  return thread.brief.roster.map(({ id }) => {
    const turns = turnsOf(thread, id);
    const [first, last] = [turns[0], turns.at(-1)];
    const holds = holders.some(({ actor }) => actor === id);
    const began =
      first !== undefined &&
      (held.includes(first.facts.position) || (holds && !turns.some(({ facts }) => facts.changed)));
    const ended = holds && !isLost(thread, id);
    const against = [began ? undefined : first, holds ? undefined : last].filter(
      (turn) => turn?.facts.position != null,
    );
    const latest = hundredths(thread.signOffs.find(({ actor }) => actor === id) ?? last);
    const steady = began && ended;
    const sure = steady ? Math.min(hundredths(first), latest) : 0;
    const ramps = KNOTS.slice(1).map((to, at) => {
      const from = KNOTS[at] as number;
      return Math.min(ONE, Math.max(0, Math.floor(((sure - from) * ONE) / (to - from))));
    });
    return [
      steady ? ONE : 0,
      against.length > 0 ? ONE : 0,
      Math.max(0, ...against.map(hundredths)),
      ...ramps,
      ended && !began ? ONE : 0,
      ended && !began ? latest : 0,
      began && !ended ? ONE : 0,
      steady ? latest - hundredths(first) : 0,
    ];
  });
}

export function weigh(
  weights: NonNullable<AppliedGate["weights"]>,
  seats: readonly (readonly number[])[],
  option: number | null,
): number {
  let score = (weights.bias + (option === null ? 0 : (weights.options[option] ?? 0))) * ONE;
  weights.seats.forEach((seat, place) => {
    for (const [at, weight] of seat.weights.entries()) score += weight * (seats[place]?.[at] ?? 0);
  });
  return score;
}

/** Nothing where the thread has no gate that knows it, or no majority to score. */
export function scoreOf(thread: Council, finding: Finding | undefined): number | undefined {
  const weights = thread.brief.policy.gate?.weights;
  if (!weights || !finding || !hasMajority(finding.convergence)) return undefined;
  return weigh(weights, seatFeatures(thread, finding), finding.position);
}

/** A score as the chance that the decision is right. It is for people: no rule reads it. */
export const estimateOf = (score: number): number => Number((1 / (1 + Math.exp(-score / SCORE_SCALE))).toFixed(4));

/** What a thread's gate promised, and what it made of the decision. */
export function verdictOf(
  thread: Council,
): { id: string; maxError: number; calibrated: boolean; estimate: number | null; passed: boolean | null } | null {
  const { gate } = thread.brief.policy;
  if (!gate) return null;
  const score = scoreOf(thread, thread.closing?.facts);
  return {
    id: gate.id,
    maxError: gate.maxError,
    calibrated: gate.weights !== undefined,
    estimate: score === undefined ? null : estimateOf(score),
    passed: thread.closing ? score !== undefined && score >= gate.threshold : null,
  };
}
