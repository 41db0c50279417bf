import { type GateAction, gateActions } from "../../domain/vocabulary.js";
import { type Calibration, type CoveragePoint, calibrationOf, coverageOf } from "./calibration.js";
import type { Collection } from "./collect.js";
import { type CostFigures, totalCost } from "./cost.js";
import { goesAhead, type LearnedFigures, learnedFigures, type Passage, passageOf } from "./gates.js";
import { finalRight, finalVote } from "./grading.js";
import { type Baselines, baselinesOf, type Member, membersOf } from "./members.js";
import type { Answer, Grade, Round, Seat } from "./observation.js";
import type { Voted } from "./protocols.js";
import { type SignOffFigures, signOffFigures } from "./reviews.js";
import { type Loss, scoresOf } from "./scores.js";
import { type Contrast, contrast, type Rate, rateOf, sum, unitsIn } from "./statistics.js";
import { type Maybe, Unknown } from "./unknown.js";

export const stances = ["right", "wrong", "abstained"] as const;
export type Stance = (typeof stances)[number];

export interface Share extends Pick<Rate, "rate" | "ci"> {
  threads: number;
  resolved: number;
  right: Maybe<number>;
}

/** The figures of cross-model councils. */
export interface VoteFigures extends CostFigures {
  threads: number;
  /** The independent units that tests and intervals rest on. */
  items: number;
  resolved: number;
  deliberated: number;
  /** Threads in which one member alone answered. */
  oneMember: number;
  /** Resolved threads whose outcome leaves some answer ungraded. */
  partlyGraded: number;
  /** Resolved free-text threads whose outcome is no member's wording. */
  unmatchedOutcomes: number;
  right: Maybe<{
    first: Maybe<number>;
    final: Maybe<number>;
    accuracy: Record<"first" | "final", Rate>;
    test: Contrast;
    /** Threads that were right at the end but not after round 1, and those of them that then had no vote. */
    becameRight: number;
    fromNoVote: number;
  }>;
  noVote: { first: number; final: number };
  byRound: { round: number; threads: number; noVote: number; accuracy: Rate; tokens: number }[];
  baselines: Maybe<Baselines>;
  flips: Maybe<{ rightToWrong: number; wrongToRight: number; ofRight: Rate; ofWrong: Rate }>;
  flows: Maybe<{ from: Stance; to: Stance; seats: number }[]>;
  correctMinority: Maybe<{ had: number; lost: number } & Pick<Rate, "rate" | "ci">>;
  unanimity: Record<"born" | "converted", Share>;
  gate: Record<GateAction, Share>;
  goesAhead: Passage;
  learnedGates: LearnedFigures | undefined;
  /** With how often the decision was right where the sign-off carried, and where it did not. */
  signOff: (SignOffFigures & Record<"whenCarried" | "whenRefused", Share>) | undefined;
  calibration: Maybe<Calibration>;
  coverage: Maybe<CoveragePoint[]>;
  logLoss: Maybe<Loss>;
  brier: Maybe<Loss>;
  members: Map<string, Member>;
}

const NO_OUTCOME = "No thread has an outcome. Record one with council resolve.";
const NOT_GRADED = "No outcome grades this vote.";

const firstRound = ({ detail }: Voted): Round => detail.rounds[0] as Round;
const firstRight = (found: Voted): Grade => firstRound(found).right;
const isGraded = ({ firstRight, lastRight }: Seat): boolean => firstRight !== undefined && lastRight !== undefined;
const firstAnswers = ({ detail }: Voted): Answer[] =>
  detail.seats.map(({ first }) => first).filter((first) => first !== undefined);

function shareOf(cases: readonly Voted[], anyResolved: boolean): Share {
  const threads = cases.length;
  const why = !anyResolved ? NO_OUTCOME : threads === 0 ? "There is no such thread." : "None of these has an outcome.";
  const { count, of, rate, ci } = rateOf(cases, finalRight, why);
  const right = of > 0 || (anyResolved && threads === 0) ? count : new Unknown(why);
  return { threads, resolved: of, right, rate, ci };
}

function rightOf(cases: readonly Voted[]): VoteFigures["right"] {
  const [first, final] = [rateOf(cases, firstRight, NOT_GRADED), rateOf(cases, finalRight, NOT_GRADED)];
  const countOf = ({ count, of }: Rate): Maybe<number> => (of > 0 ? count : new Unknown(NOT_GRADED));
  const becameRight = (found: Voted): Grade => finalRight(found) && firstRight(found) === false;
  return {
    first: countOf(first),
    final: countOf(final),
    accuracy: { first, final },
    test: contrast(cases, finalRight, firstRight),
    becameRight: sum(cases, becameRight),
    fromNoVote: sum(cases, (found) => becameRight(found) && firstRound(found).vote === null),
  };
}

/** A thread that ended sooner counts with its last vote and its whole cost. */
function roundsOf(cases: readonly Voted[], whyNone: string): VoteFigures["byRound"] {
  const length = cases.reduce((most, { detail }) => Math.max(most, detail.rounds.length), 0);
  return Array.from({ length }, (_, place) => ({
    round: place + 1,
    threads: sum(cases, ({ detail }) => place < detail.rounds.length),
    noVote: sum(cases, ({ detail: { rounds } }) => (rounds[place] ?? rounds.at(-1))?.vote === null),
    accuracy: rateOf(
      cases,
      ({ detail }) => (place > 0 && place + 1 >= detail.rounds.length ? detail : detail.rounds[place])?.right,
      whyNone,
    ),
    tokens: sum(cases, ({ tokens, detail }) => tokens - (detail.rounds[place]?.tokensLater ?? 0)),
  }));
}

type Moves = Pick<VoteFigures, "flips" | "flows" | "correctMinority">;

function movesOf(cases: readonly Voted[], seats: readonly Seat[]): Moves {
  const graded = seats.filter(isGraded);
  if (graded.length === 0) {
    const none = new Unknown("No outcome grades a member's answers.");
    return { flips: none, flows: none, correctMinority: none };
  }
  const stanceOf = (answer: Answer | undefined, right: Grade): Stance =>
    answer === null ? "abstained" : right ? "right" : "wrong";
  const began = Map.groupBy(graded, (seat) => stanceOf(seat.first, seat.firstRight));
  const endOf = (seat: Seat): Stance => stanceOf(seat.last, seat.lastRight);
  const moved = (from: Stance, to: Stance): Rate =>
    rateOf(began.get(from) ?? [], (seat) => endOf(seat) === to, `No one began ${from}.`);
  const [ofRight, ofWrong] = [moved("right", "wrong"), moved("wrong", "right")];
  const outvoted = cases.filter(
    (found) =>
      firstRound(found).vote !== null &&
      firstRight(found) === false &&
      found.detail.seats.some((seat) => seat.firstRight),
  );
  const { count, of, rate, ci } = rateOf(
    outvoted,
    ({ detail }) => !detail.seats.some((seat) => seat.lastRight),
    "No correct minority was outvoted.",
  );
  return {
    flips: { rightToWrong: ofRight.count, wrongToRight: ofWrong.count, ofRight, ofWrong },
    flows: stances.flatMap((from) => stances.map((to) => ({ from, to, seats: moved(from, to).count }))),
    correctMinority: { had: of, lost: count, rate, ci },
  };
}

export function voteFigures(cases: readonly Voted[], sources: Collection["sources"]): VoteFigures {
  const resolved = cases.filter(({ detail }) => detail.resolvedAt);
  const seats = cases.flatMap(({ detail }) => detail.seats);
  const none = new Unknown(cases.length === 0 ? "There is no decided or escalated cross-model thread." : NO_OUTCOME);
  const share = (some: readonly Voted[] = []): Share => shareOf(some, resolved.length > 0);
  const unanimous = Map.groupBy(
    cases.filter(({ detail }) => detail.convergence === "unanimous"),
    (found) => firstAnswers(found).every((answer, _, all) => all.length >= 2 && answer !== null && answer === all[0]),
  );
  const gates = Map.groupBy(cases, ({ gate }) => gate);
  const signOff = signOffFigures(cases);
  const signed = Map.groupBy(cases, (found) => found.signOff?.carried);
  const forecasts = { rows: cases, confidence: ({ detail }: Voted) => detail.confidence, right: finalRight };
  const graded = {
    right: rightOf(cases),
    baselines: baselinesOf(cases),
    ...movesOf(cases, seats),
    ...scoresOf(cases, sources),
    calibration: calibrationOf(forecasts),
    coverage: coverageOf(forecasts, rateOf(cases, finalRight).of),
  };
  return {
    threads: cases.length,
    items: unitsIn(cases),
    resolved: resolved.length,
    deliberated: sum(cases, ({ detail }) => detail.rounds.length > 1),
    ...totalCost(cases),
    oneMember: sum(cases, ({ detail }) => sum(detail.seats, ({ first }) => first !== undefined) < 2),
    partlyGraded: sum(resolved, ({ detail }) =>
      detail.seats.some((seat) => seat.first !== undefined && !isGraded(seat)),
    ),
    unmatchedOutcomes: sum(resolved, ({ detail }) => detail.unmatched),
    noVote: {
      first: sum(cases, (found) => firstRound(found).vote === null),
      final: sum(cases, ({ detail }) => finalVote(detail) === null),
    },
    byRound: roundsOf(cases, resolved.length > 0 ? NOT_GRADED : NO_OUTCOME),
    unanimity: { born: share(unanimous.get(true)), converted: share(unanimous.get(false)) },
    gate: Object.fromEntries(gateActions.map((action) => [action, share(gates.get(action))])) as VoteFigures["gate"],
    goesAhead: passageOf(cases, goesAhead),
    learnedGates: learnedFigures(cases),
    signOff: signOff && { ...signOff, whenCarried: share(signed.get(true)), whenRefused: share(signed.get(false)) },
    members: membersOf(seats),
    ...graded,
    ...(resolved.length === 0 && Object.fromEntries(Object.keys(graded).map((name) => [name, none]))),
  };
}
