import type { Council as Advisors } from "../../domain/advisor/claims.js";
import type { Proposal } from "../../domain/cross-model/schemas.js";
import { type Council, rationaleOf, standingProposal, standings, turnsOf } from "../../domain/cross-model/standing.js";
import type { Step } from "../../domain/facts.js";
import {
  ADVERSARY_STAGE,
  dueItems,
  type Item,
  lastReviews,
  objectionsFor,
  type Council as Specialists,
} from "../../domain/specialist/items.js";
import { type Convened, said, type Transcript } from "../../domain/thread.js";

type Turns = readonly ({ readonly seq: number } | undefined)[];
type Shown<Thread> = (thread: Thread, step: Step, actor: string, transcript: Transcript) => Turns;

const crossModel: Shown<Council> = (thread, { type, round }, _, transcript) => {
  if (type === "propose") return [];
  const standing = standings(thread, type === "critique" ? round - 1 : round);
  // A turn that gave no rationale is shown with the one that it carries over.
  const carried = standing.map((turn) => {
    const rationale = rationaleOf(thread, transcript, turn);
    return turnsOf(thread, turn.actor).findLast(
      ({ seq }) => rationale !== null && seq <= turn.seq && transcript[seq]?.data?.rationale === rationale,
    );
  });
  const grounds = standing.map((turn) => {
    const proposal = standingProposal(thread, turn);
    const { assumptions, risks } = said<Proposal>(transcript, proposal?.seq);
    return assumptions?.length || risks?.length ? proposal : undefined;
  });
  return [...standing, ...carried, ...grounds, ...(type === "synthesize" ? thread.proposals : [])];
};

const advisor: Shown<Advisors> = ({ proposals, critiques, syntheses }, { type }, actor) => {
  if (type === "propose") return [];
  // Its own earlier turns are in its packet, or else in the run that it resumes.
  if (type === "critique")
    return [syntheses.at(-1), ...[...proposals, ...critiques].filter((turn) => turn.actor === actor)];
  const lastStatedIn = new Map(
    syntheses.flatMap((matrix) => (matrix.facts.matrix?.claims ?? []).map(({ claim }) => [claim, matrix] as const)),
  );
  return [...proposals, ...critiques, syntheses.at(-1), ...lastStatedIn.values()];
};

const reviewsIn = (items: readonly Item[]): Turns => items.map(({ review }) => review);

const specialist: Shown<Specialists> = (thread, { type, round, stage }, actor) => {
  const revision = thread.syntheses.at(-1);
  if (type === "synthesize") {
    const stances = [...thread.proposals, ...thread.critiques].filter(({ facts }) => facts.addresses.length > 0);
    return [revision, ...lastReviews(thread), ...reviewsIn(dueItems(thread, round)), ...stances];
  }
  if (stage === ADVERSARY_STAGE) return [revision];
  if (type === "critique") return reviewsIn(objectionsFor(thread, actor));
  if (round === 1) return [];
  const own = thread.proposals.find((turn) => turn.actor === actor && turn.facts.fixes > 0);
  return [revision, own, ...reviewsIn(objectionsFor(thread, actor))];
};

const byProtocol: Readonly<Record<string, Shown<never>>> = { "cross-model": crossModel, advisor, specialist };

/** The events, by `seq`, that the packet for a turn drew on. `thread` is as it stood while that turn was owed. */
export function shownTo(thread: Convened, actor: string, transcript: Transcript): number[] {
  const { step, brief } = thread;
  const turns = (step && byProtocol[brief.protocol]?.(thread as never, step, actor, transcript)) ?? [];
  return [...new Set([0, ...turns.map((turn) => turn?.seq ?? 0)])].sort((a, b) => a - b);
}
