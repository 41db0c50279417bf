import { type GateAction, gateActions } from "../../domain/vocabulary.js";
import { type Calibration, type CoveragePoint, calibrationOf, coverageOf } from "./calibration.js";
import { type Bucket, type CouncilSums, END, noBucket, type Stance, stances } from "./council-sums.js";
import { type Baselines, baselinesOf, type Member, membersOf } from "./members.js";
import { type Loss, scoresOf } from "./scores.js";
import type { Sources } from "./sources.js";
import { type Contrast, contrast, type Rate, rateOf } from "./statistics.js";
import type { Cost, Score } from "./sums.js";
import { type Maybe, Unknown } from "./unknown.js";

export interface Share extends Pick<Rate, "rate" | "ci"> {
  threads: number;
  resolved: number;
  right: Maybe<number>;
}

export interface CouncilFigures extends Cost {
  threads: number;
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
    /** Threads right at the end that had no vote after round 1. */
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
  calibration: Maybe<Calibration>;
  coverage: Maybe<CoveragePoint[]>;
  logLoss: Maybe<Loss>;
  brier: Maybe<Loss>;
  members: Map<string, Member>;
}

export const NO_OUTCOME = "No thread has an outcome. Record one with council resolve.";
const NOT_GRADED = "No outcome grades this vote.";

export function shareOf({ threads, graded, right }: Bucket, anyResolved: boolean): Share {
  const why = !anyResolved ? NO_OUTCOME : threads === 0 ? "There is no such thread." : "None of these has an outcome.";
  const { rate, ci } = rateOf(right, graded, why);
  const known = graded > 0 || (anyResolved && threads === 0);
  return { threads, resolved: graded, right: known ? right : new Unknown(why), rate, ci };
}

function rightOf(first: Score, final: Score, { learning, rightFromNoVote }: CouncilSums): CouncilFigures["right"] {
  const count = ({ right, graded }: Score): Maybe<number> => (graded > 0 ? right : new Unknown(NOT_GRADED));
  const rate = ({ right, graded }: Score): Rate => rateOf(right, graded, NOT_GRADED);
  return {
    first: count(first),
    final: count(final),
    accuracy: { first: rate(first), final: rate(final) },
    test: contrast(learning),
    fromNoVote: rightFromNoVote,
  };
}

function movesOf({ flows, minority }: CouncilSums): Pick<CouncilFigures, "flips" | "flows" | "correctMinority"> {
  if (flows.size === 0) {
    const none = new Unknown("No outcome grades a member's answers.");
    return { flips: none, flows: none, correctMinority: none };
  }
  const moved = (from: Stance, to: Stance): number => flows.get(`${from}>${to}`) ?? 0;
  const flipped = (from: Stance, to: Stance): Rate =>
    rateOf(moved(from, to), moved(from, from) + moved(from, to) + moved(from, "abstained"), `No one began ${from}.`);
  const [ofRight, ofWrong] = [flipped("right", "wrong"), flipped("wrong", "right")];
  const { rate, ci } = rateOf(minority.lost, minority.had, "No correct minority was outvoted.");
  return {
    flips: { rightToWrong: ofRight.count, wrongToRight: ofWrong.count, ofRight, ofWrong },
    flows: stances.flatMap((from) => stances.map((to) => ({ from, to, seats: moved(from, to) }))),
    correctMinority: { ...minority, rate, ci },
  };
}

export function councilFigures(sums: CouncilSums, sources: Sources): CouncilFigures {
  const { threads, resolved, deliberated, tokens, unknownTurns, rounds } = sums;
  const [first, final] = [rounds.get(1), rounds.get(END)];
  const unresolved = new Unknown(threads === 0 ? "There is no decided or escalated cross-model thread." : NO_OUTCOME);
  const share = (bucket: Bucket = noBucket()): Share => shareOf(bucket, resolved > 0);
  const graded =
    first && final && resolved > 0
      ? {
          right: rightOf(first, final, sums),
          baselines: baselinesOf(sums.members),
          ...movesOf(sums),
          ...scoresOf(sums.scores, sources),
          calibration: calibrationOf(sums.levels),
          coverage: coverageOf(sums.levels, final.graded),
        }
      : undefined;
  return {
    threads,
    resolved,
    deliberated,
    tokens,
    unknownTurns,
    oneMember: sums.alone,
    partlyGraded: sums.partlyGraded,
    unmatchedOutcomes: sums.unmatched,
    right: unresolved,
    noVote: { first: first?.noVote ?? 0, final: final?.noVote ?? 0 },
    baselines: unresolved,
    flips: unresolved,
    correctMinority: unresolved,
    unanimity: { born: share(sums.unanimity.born), converted: share(sums.unanimity.converted) },
    gate: Object.fromEntries(
      gateActions.map((action) => [action, share(sums.gate.get(action))]),
    ) as CouncilFigures["gate"],
    logLoss: unresolved,
    brier: unresolved,
    members: membersOf(sums.members),
    byRound: [...rounds]
      .filter(([, { reached }]) => reached > 0)
      .map(([round, sum]) => ({
        round,
        threads: sum.reached,
        noVote: sum.noVote,
        accuracy: rateOf(sum.right, sum.graded, resolved > 0 ? NOT_GRADED : NO_OUTCOME),
        tokens: sum.tokens,
      })),
    flows: unresolved,
    calibration: unresolved,
    coverage: unresolved,
    ...graded,
  };
}
