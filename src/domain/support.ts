import { bareName } from "./families.js";
import type { Backers, Support } from "./protocol.js";
import { type Convened, memberIds, memberTurns, type Thread } from "./thread.js";
import { ENGINE } from "./vocabulary.js";

// Counting over the roster, where a missing voice counts against.

export const droppedForBudget = (thread: Thread): string[] =>
  thread.skips.flatMap(({ actor, facts }) => (actor === ENGINE ? (facts.member ?? []) : []));

/** Every seat but those that the engine dropped for the budget. */
export function rosterOf(thread: Thread): string[] {
  const dropped = droppedForBudget(thread);
  return memberIds(thread).filter((id) => !dropped.includes(id));
}

/** It was skipped, or a skip cut off a turn that it owed. */
export const isLost = (thread: Thread, member: string): boolean =>
  thread.skips.some(({ facts }) => facts.member === member || facts.cutOff?.includes(member));

export const unsignedSupport = (thread: Thread, backers: Backers): Support => ({
  roster: rosterOf(thread),
  backers: new Map([...backers].filter(([member]) => !isLost(thread, member))),
  signed: false,
});

export const isMostOf = (roster: readonly string[], count: number): boolean => count * 2 > roster.length;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const [low = 0, high = 0] = [sorted[Math.floor(middle)], sorted[Math.ceil(middle)]];
  // Rounded, so that binary fractions cannot put the mean of two just under a threshold.
  return low === high ? low : Number(((low + high) / 2).toFixed(12));
}

/** The roster's median, with 0 for whoever is no backer or gave none. It is unknown if no backer gave one. */
export function membersConfidence({ roster, backers }: Support): number | null {
  if (backers.size > 0 && [...backers.values()].every((confidence) => confidence === null)) return null;
  return median(roster.map((member) => backers.get(member) ?? 0));
}

/** For councils whose chair gives no number: most members back the result, but are not sure enough of it. */
export const membersAreUnsure = ({ brief }: Convened, support: Support): boolean =>
  brief.policy !== undefined &&
  isMostOf(support.roster, support.backers.size) &&
  (membersConfidence(support) ?? 0) < brief.policy.escalateBelow;

/** Equal for the spellings that providers give one model. */
const modelKey = (name: string): string =>
  bareName(name)
    .toLowerCase()
    .replace(/[-:@](latest|free|\d{8}|\d{4}-\d\d-\d\d)$/, "")
    .replace(/[._:]/g, "-");

/** Divisible by every number of seats, so that shares of it are exact. */
const ONE_VOTE = 720_720;

/** Whether the backers are still a majority when all the seats of one model share one vote. */
export function mostModelsBack(thread: Convened, { roster, backers }: Support): boolean {
  const named = new Map<string | undefined, string>(thread.brief.roster.map(({ id, model }) => [id, model ?? id]));
  for (const { facts, tokens } of thread.skips) if (tokens?.model) named.set(facts.member, tokens.model);
  for (const { actor, tokens } of memberTurns(thread)) if (tokens?.model) named.set(actor, tokens.model);
  const models = roster.map((member) => modelKey(named.get(member) as string));
  let votes = 0;
  roster.forEach((member, place) => {
    if (backers.has(member)) votes += ONE_VOTE / models.filter((model) => model === models[place]).length;
  });
  return votes * 2 > new Set(models).size * ONE_VOTE;
}
