import { type Convened, inRosterOrder, said, type Transcript } from "../thread.js";
import type { Answer, Critique, Panel } from "./schemas.js";

export type Council = Convened<Panel>;

export interface Ranked {
  readonly member: string;
  /** Its mean place in the reviewers' rankings, where 1 is best. */
  readonly meanRank: number | null;
  readonly rankedBy: number;
}

/** Everyone who answered, best first. Equal ranks keep the roster's order, and the unranked come last. */
export function rankingOf(thread: Council): Ranked[] {
  return inRosterOrder(thread, thread.proposals)
    .map(({ actor }) => {
      const places = thread.critiques.map(({ facts }) => facts.ranking.indexOf(actor) + 1).filter(Boolean);
      const meanRank = places.length > 0 ? places.reduce((sum, place) => sum + place) / places.length : null;
      return { member: actor, meanRank, rankedBy: places.length };
    })
    .sort((a, b) => (a.meanRank ?? Number.MAX_VALUE) - (b.meanRank ?? Number.MAX_VALUE));
}

export const answerBy = (thread: Council, transcript: Transcript, member: string): string | null =>
  said<Answer>(transcript, thread.proposals.find(({ actor }) => actor === member)?.seq).answer ?? null;

/** The chair's answer. Once the chair has failed or the panel was stopped, it is the best-ranked member's. */
export function finalAnswer(
  thread: Council,
  transcript: Transcript,
): { answer: string | null; answerBy: string | null } {
  const [chairs] = thread.syntheses;
  if (chairs?.facts.merged) return { answer: said<Answer>(transcript, chairs.seq).answer ?? null, answerBy: null };
  const failed = thread.status !== "open" || thread.halts.at(-1)?.facts.reason === "chair-failed";
  const best = failed ? rankingOf(thread)[0]?.member : undefined;
  return { answer: best ? answerBy(thread, transcript, best) : null, answerBy: best ?? null };
}

export interface Point {
  /** The member whose answer it is about. */
  readonly member: string;
  readonly text: string;
  readonly reviewer: string;
}

/** Every point of one kind that a reviewer made. */
export const pointsOf = (thread: Council, transcript: Transcript, kind: "errors" | "onlyHere"): Point[] =>
  inRosterOrder(thread, thread.critiques).flatMap(({ actor, seq, facts }) =>
    (said<Critique>(transcript, seq).reviews ?? []).flatMap((review, place) =>
      (review[kind] ?? [])
        .filter((text) => /\S/.test(text))
        .map((text) => ({ member: facts.reviewed[place] as string, text, reviewer: actor })),
    ),
  );
