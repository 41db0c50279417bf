import { type GateAction, MAX_ROUNDS } from "../../domain/vocabulary.js";
import { addConfidence, type Levels } from "./calibration.js";
import { finalVote, type Grading, UNRESOLVED } from "./grading.js";
import { addMembers, type MemberSums, noMembers } from "./members.js";
import type { Answer, Observation } from "./observation.js";
import { addScores, type ScoreSums } from "./scores.js";
import type { Pairs, Score } from "./sums.js";
import { addCost, addGrade, addPair, bump, type Cost, entryOf, noPairs, noScore } from "./sums.js";

export type Bucket = Score & { threads: number };
export const noBucket = (): Bucket => ({ threads: 0, graded: 0, right: 0 });

export const stances = ["right", "wrong", "abstained"] as const;
export type Stance = (typeof stances)[number];

/** A thread that ended sooner counts with its last vote and its whole cost. */
export type RoundSums = Score & { reached: number; noVote: number; tokens: number };

export interface CouncilSums extends Cost {
  threads: number;
  resolved: number;
  partlyGraded: number;
  unmatched: number;
  deliberated: number;
  alone: number;
  rounds: Map<number, RoundSums>;
  /** The final vote against the first. */
  learning: Pairs;
  rightFromNoVote: number;
  flows: Map<`${Stance}>${Stance}`, number>;
  minority: { had: number; lost: number };
  unanimity: Record<"born" | "converted", Bucket>;
  gate: Map<GateAction, Bucket>;
  levels: Levels;
  scores: ScoreSums;
  members: MemberSums;
}

export const noCouncils = (): CouncilSums => ({
  threads: 0,
  resolved: 0,
  partlyGraded: 0,
  unmatched: 0,
  deliberated: 0,
  alone: 0,
  tokens: 0,
  unknownTurns: 0,
  rounds: new Map(),
  learning: noPairs(),
  rightFromNoVote: 0,
  flows: new Map(),
  minority: { had: 0, lost: 0 },
  unanimity: { born: noBucket(), converted: noBucket() },
  gate: new Map(),
  levels: new Map(),
  scores: new Map(),
  members: noMembers(),
});

const noRound = (): RoundSums => ({ ...noScore(), reached: 0, noVote: 0, tokens: 0 });

/** The key under which `rounds` holds the end of every thread. */
export const END = MAX_ROUNDS + 1;

function addRounds(sums: CouncilSums, council: Observation, grading: Grading): void {
  for (let round = 1; round <= END; round++) {
    const stage = council.rounds[round - 1];
    const vote = stage ? stage.vote : finalVote(council);
    const sum = entryOf(sums.rounds, round, noRound);
    if (stage) sum.reached++;
    if (vote === null) sum.noVote++;
    sum.tokens += council.tokens - (stage?.tokensLater ?? 0);
    addGrade(sum, round < council.rounds.length || round === 1 ? grading.of(vote) : grading.final(council));
  }
}

function stanceOf(answer: Answer | undefined, grading: Grading): Stance | undefined {
  const grade = grading.of(answer);
  return grade === undefined ? undefined : answer === null ? "abstained" : grade ? "right" : "wrong";
}

function addOutcome(sums: CouncilSums, council: Observation, grading: Grading): void {
  const { seats } = council;
  const firstVote = council.rounds[0]?.vote ?? null;
  const [first, final] = [grading.of(firstVote), grading.final(council)];
  sums.resolved++;
  if (grading.unmatched) sums.unmatched++;
  addPair(sums.learning, final, first);
  if (final && firstVote === null && first === false) sums.rightFromNoVote++;
  addScores(sums.scores, council, grading);
  addConfidence(sums.levels, council.confidence, final);

  let partlyGraded = false;
  for (const seat of seats) {
    if (seat.first === undefined) continue;
    const [from, to] = [stanceOf(seat.first, grading), stanceOf(seat.last, grading)];
    if (from && to) bump(sums.flows, `${from}>${to}` as const);
    else partlyGraded = true;
  }
  if (partlyGraded) sums.partlyGraded++;
  if (firstVote !== null && first === false && seats.some((seat) => grading.of(seat.first))) {
    sums.minority.had++;
    if (!seats.some((seat) => grading.of(seat.last))) sums.minority.lost++;
  }
}

export function addCouncil(sums: CouncilSums, council: Observation, grading: Grading): void {
  const answers = council.seats.map(({ first }) => first).filter((answer) => answer !== undefined);
  sums.threads++;
  if (council.deliberated) sums.deliberated++;
  if (answers.length < 2) sums.alone++;
  addCost(sums, council);
  addRounds(sums, council, grading);
  addMembers(sums.members, council, grading);
  if (grading !== UNRESOLVED) addOutcome(sums, council, grading);

  const buckets = [entryOf(sums.gate, council.gate, noBucket)];
  if (council.convergence === "unanimous") {
    const born = answers.length >= 2 && answers.every((answer) => answer !== null && answer === answers[0]);
    buckets.push(born ? sums.unanimity.born : sums.unanimity.converted);
  }
  for (const bucket of buckets) {
    bucket.threads++;
    addGrade(bucket, grading.final(council));
  }
}
