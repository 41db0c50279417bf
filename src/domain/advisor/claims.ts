import { chairsWithholder, type Withhold } from "../prompts/withhold.js";
import { type Convened, isSeated, said, type Transcript, underRules1 } from "../thread.js";
import type { Advisor, Brief, Claim, ClaimFacts, Matrix } from "./schemas.js";

export type Council = Convened<Advisor>;

export interface StatedClaim {
  readonly facts: ClaimFacts;
  /** Empty after erasure. */
  readonly words: Partial<Claim>;
}

export const isOpen = (claim: { material: boolean; settleable: boolean }): boolean =>
  claim.material && claim.settleable;

function claimsOfMatrix(transcript: Transcript, matrix: Council["syntheses"][number] | undefined): StatedClaim[] {
  const { claims } = said<Matrix>(transcript, matrix?.seq);
  return (matrix?.facts.matrix?.claims ?? []).map((facts, place) => ({ facts, words: claims?.[place] ?? {} }));
}

/** Every claim of the thread as last stated, at its index. */
export function latestClaims(thread: Council, transcript: Transcript): StatedClaim[] {
  const latest: StatedClaim[] = [];
  for (const claim of thread.syntheses.flatMap((matrix) => claimsOfMatrix(transcript, matrix)))
    latest[claim.facts.claim] = claim;
  return latest;
}

/** What the matrix that opened the current pass puts to one advisor. */
export const relayedTo = (thread: Council, transcript: Transcript, advisor: string): StatedClaim[] =>
  claimsOfMatrix(transcript, thread.syntheses.at(-1)).filter(({ facts }) => facts.relayTo.includes(advisor));

export function withoutPeers(thread: Council, transcript: Transcript, advisor: string): Withhold {
  const { question, context } = said<Brief>(transcript, 0);
  return chairsWithholder(
    thread,
    thread.brief.roster.filter(({ id }) => id !== advisor),
    [question, context],
  );
}

/** The id under which an advisor sees a claim: the chair's own, unless that names a peer. */
export const shownId = ({ facts, words: { id = "" } }: StatedClaim, withhold: Withhold): string =>
  withhold(id) === id ? id : `relayed-claim-${facts.claim + 1}`;

/** The claims that an advisor, in its last answer to each, left to the owner. No memo can take those back. */
export function referredClaims(thread: Council): Set<number> {
  const last = new Map(
    thread.critiques.flatMap(({ actor, facts }) =>
      facts.responses.map((response) => [`${response.claim} ${actor}`, response] as const),
    ),
  );
  return new Set(
    [...last.values()].flatMap(({ claim, disposition }) => (disposition === "owner-decision" ? claim : [])),
  );
}

/** The claims that go to the owner unless the memo answers them. */
export function pendingClaims(thread: Council, transcript: Transcript): StatedClaim[] {
  if (underRules1(thread)) return pendingUnderRules1(thread, transcript);
  // Material in any matrix, so that stating a claim again cannot make it vanish.
  const stated = thread.syntheses.flatMap(({ facts }) => facts.matrix?.claims ?? []);
  const pending = new Set([
    ...referredClaims(thread),
    ...stated.flatMap(({ claim, material }) => (material ? claim : [])),
  ]);
  return latestClaims(thread, transcript).filter(({ facts }) => pending.has(facts.claim));
}

function pendingUnderRules1(thread: Council, transcript: Transcript): StatedClaim[] {
  const lastPass = new Map<number, number>();
  for (const { facts } of thread.syntheses) {
    for (const { claim, relayTo } of facts.matrix?.claims ?? [])
      if (relayTo.length > 0) lastPass.set(claim, facts.round + 1);
  }
  const referred = new Set<number>();
  for (const { facts } of thread.critiques) {
    for (const { claim, disposition } of facts.responses) {
      if (disposition === "owner-decision" && lastPass.get(claim) === facts.round) referred.add(claim);
    }
  }
  return latestClaims(thread, transcript).filter(
    ({ facts }) =>
      facts.material &&
      (isOpen(facts) || facts.kind === "disputed" || facts.kind === "owner-decision" || referred.has(facts.claim)),
  );
}

export const lostFallback = (thread: Council): boolean =>
  thread.skips.some(({ facts }) => facts.scope === "member" && facts.reason === "fallback-failed");

/** The run that an advisor's next turn can continue. */
export function resumableRun(thread: Council, advisor: string): string | undefined {
  if (!thread.brief.roster.some(({ id, resumable }) => id === advisor && resumable)) return undefined;
  return [...thread.proposals, ...thread.critiques].findLast(({ actor, facts }) => actor === advisor && facts.runId)
    ?.facts.runId;
}

export const seatedAmong = (thread: Council, advisors: readonly string[]): string[] =>
  thread.brief.roster.map(({ id }) => id).filter((id) => advisors.includes(id) && isSeated(thread, id));
