import { counted, percent } from "../../../projections/blocks.js";
import { dollarWords } from "../../../projections/wording.js";
import type { Group, Study, Unvoted } from "../figures.js";
import { sum } from "../statistics.js";
import { amount, fixed, outOf, pEquals, percentage, pointRange, points, some, type Test } from "./numbers.js";

// The figures in plain sentences. Each function gives none where it has nothing to say.

/** A test counts each item once, however many threads are on it. */
const unitsOf = ({ items, threads }: Group, count: number): string =>
  counted(count, items < threads ? "item" : "thread");

function chance(p: number | null, statistic = ""): string {
  if (p === null) return "";
  return `, ${p < 0.05 ? "more than chance would" : "which chance could"} explain (${statistic}${pEquals(p)})`;
}

function learning(group: Group): string[] {
  const { right, resolved, deliberated, unavailable } = group;
  if (!right) return [`Accuracy is unknown. ${unavailable?.right}`];
  const { first, final } = right.accuracy;
  if (final.rate === null) return [`None of the ${counted(resolved, "outcome")} grades the final vote.`];
  const ending = `The final vote was right on ${outOf(final.count, final.of)} resolved threads (${percentage(final.rate)})`;
  if (deliberated === 0) return [`${ending}. No thread had a critique.`];
  const { difference, p, pairs } = right.test;
  if (difference === null) return [`${ending}. The outcomes do not grade the first round.`];
  const before = first.of === final.of ? amount(first.count) : outOf(first.count, first.of);
  const change =
    difference === 0
      ? "no change"
      : `a ${difference > 0 ? "gain" : "loss"} of ${fixed(Math.abs(difference) * 100, 1)} points`;
  const where = pairs === final.of ? "" : ` on the ${unitsOf(group, pairs)} graded both times`;
  return [`${ending}, against ${before} after round 1: ${change}${where}${difference === 0 ? "" : chance(p)}.`];
}

function brokenTies({ right }: Group): string[] {
  if (!right?.fromNoVote || (right.test.difference ?? 0) <= 0) return [];
  return [
    `Of the ${counted(right.becameRight, "thread")} that became right, ${amount(right.fromNoVote)} began with no majority to correct.`,
  ];
}

function againstBest({ baselines, threads, oneMember }: Group): string[] {
  if (!baselines || oneMember === threads) return [];
  const { model, accuracy, councilRight, test } = baselines.best;
  const scores = `${model} alone got ${outOf(accuracy.count, accuracy.of)} right, and the council ${amount(councilRight)} of the same`;
  const p = test.p === null ? "" : ` (${pEquals(test.p)})`;
  const clear = test.p !== null && test.p < 0.05;
  if (councilRight <= accuracy.count)
    return [`The council did no better than its best member${clear ? ", and clearly worse" : ""}: ${scores}${p}.`];
  return [
    `The council ${clear ? "beat" : "was ahead of"} its best member${clear ? "" : ", but not clearly"}: ${scores}${p}.`,
  ];
}

function forecasts({ logLoss, deliberated, threads, oneMember }: Group): string[] {
  if (!logLoss) return [];
  const { first, final, t, p, best } = logLoss;
  const move = t === null ? "went" : t > 0 ? "improved" : "worsened";
  const test = chance(p, `t = ${fixed(t, 2)}, `);
  const council =
    deliberated > 0
      ? `Log loss ${move} from ${fixed(first, 3)} to ${fixed(final, 3)}${test}.`
      : `Log loss is ${fixed(final, 3)}.`;
  if (!best || oneMember === threads) return [council];
  const where =
    best.threads === logLoss.threads
      ? ""
      : ` on the ${counted(best.threads, "thread")} where it sat and the council has ${fixed(best.council, 3)}`;
  const size = (best.p ?? 1) < 0.05 ? "larger than chance would" : "that chance could";
  const gap = best.p === null ? "" : `, a gap ${size} explain (${pEquals(best.p)})`;
  return [`${council} ${best.model} alone has ${fixed(best.alone, 3)}${where}${gap}.`];
}

type Passage = Group["goesAhead"];

function passageWords({ share, wrong }: Passage): string {
  const errors =
    wrong.of === 0
      ? ""
      : `, and ${wrong.of === share.count ? `${amount(wrong.count)} of those` : `${outOf(wrong.count, wrong.of)} with an outcome`} are wrong (${percentage(wrong.rate)})`;
  return `${outOf(share.count, share.of)} threads go ahead (${percentage(share.rate)})${errors}`;
}

function promises({ learnedGates }: Group): string[] {
  return Object.entries(learnedGates?.promises ?? {}).map(
    ([id, { maxError, wrong, since, p, broken, uncalibrated }]) => {
      const promise = `${id} promised at most ${percent(maxError)} wrong`;
      const which = since ? "since it was learned" : "none of them newer than the gate";
      const found = `${outOf(wrong.count, wrong.of)} that went ahead were wrong (${percentage(wrong.rate)}), ${which}`;
      const unknown = uncalibrated > 0 ? ` It was not learned on councils like ${amount(uncalibrated)} of these.` : "";
      if (wrong.of === 0) return `${promise}. Nothing that it let through has an outcome yet.${unknown}`;
      if (broken)
        return `The promise is broken: ${promise}, and ${found} (${pEquals(p)}). Calibrate again on recent outcomes.${unknown}`;
      return `${promise}, and ${found}: ${(wrong.rate ?? 0) > maxError ? `above the promise${chance(p)}` : "within the promise"}.${unknown}`;
    },
  );
}

function fewerMembers({ subsets }: Group): string[] {
  const whole = subsets?.best.at(-1);
  const suggested = subsets?.best.find(({ members }) => members.length === subsets.suggested.length);
  if (!whole || !suggested || suggested === whole) return [];
  const { members, accuracy, versusAll } = suggested;
  const gap = versusAll.p === null ? "" : ` (${pEquals(versusAll.p)})`;
  return [
    `On half of the items, ${members.length} of the ${whole.members.length} members did about as well in round 1 as all: ${members.join(", ")}. On the other half that choice is right on ${percentage(accuracy.rate)}, against ${percentage(whole.accuracy.rate)}${gap}.`,
  ];
}

function signOffs({ signOff, advisor, specialist }: Group): string[] {
  return Object.entries({ "cross-model": signOff, advisor: advisor?.signOff, specialist: specialist?.signOff }).flatMap(
    ([protocol, figures]) =>
      figures
        ? `In ${protocol} councils ${outOf(figures.refused.count, figures.refused.of)} sign-offs did not carry, with ${counted(figures.objections.count, "objection")} in all.`
        : [],
  );
}

function silenced({ correctMinority, deliberated }: Group): string[] {
  if (!correctMinority?.had || deliberated === 0) return [];
  const { had, lost } = correctMinority;
  return [
    `A correct minority was outvoted in round 1 on ${counted(had, "thread")}; the right answer died out on ${some(lost)} of them.`,
  ];
}

function ties({ noVote: { first, final } }: Group): string[] {
  if (first === final) return [];
  return [
    `${counted(first, "thread")} had no majority after round 1, and ${some(final)} at the end. These count as not right.`,
  ];
}

function spending({ threads, tokens, unknownTurns, cost }: Group): string[] {
  if (threads === 0) return [];
  const dollars =
    cost.usd === null
      ? []
      : [`Its price was ${dollarWords(cost)}, or ${dollarWords({ ...cost, usd: cost.usd / threads })} a thread.`];
  if (tokens === 0 && unknownTurns > 0)
    return cost.usd === null ? ["Cost is unknown: no turn has a token count."] : dollars;
  const spent = `${counted(tokens, "token")}, ${amount(Math.round(tokens / threads))} a thread`;
  const missing = `It cost at least ${spent}; the count is missing for ${counted(unknownTurns, "turn")}.`;
  return [unknownTurns > 0 ? missing : `It cost ${spent}.`, ...dollars];
}

const repeats = ({ threads, items }: Group): string[] =>
  items < threads
    ? [
        `The ${counted(threads, "thread")} are on ${counted(items, "item")}, and each item counts once in every test and interval.`,
      ]
    : [];

function caveats({ partlyGraded, unmatchedOutcomes }: Group): string[] {
  return [
    partlyGraded > 0 &&
      `On ${counted(partlyGraded, "thread")} the outcome grades the decision but not every answer. Those answers are left out, which can favour the council; resolve with the true answer to count them.`,
    unmatchedOutcomes > 0 &&
      `On ${counted(unmatchedOutcomes, "free-text thread")} neither the decision nor any member gave the outcome's wording, so all count as wrong. Resolve them again with --correct or --wrong, and --member.`,
  ].filter((sentence) => sentence !== false);
}

function whatIf(group: Group): string[] {
  const { recorded, changedGate, undetermined, right, tokens, threads, deliberated, goesAhead } = group;
  if (!recorded || !changedGate) return [];
  const leftOut = undetermined
    ? [`Left out as undetermined, for turns or sign-offs that were never given: ${counted(undetermined, "thread")}.`]
    : [];
  if (threads === 0) return leftOut;
  const passage = `Under this policy ${passageWords(goesAhead)}. As recorded, ${passageWords(recorded.goesAhead)}. The gate changes on ${outOf(changedGate.length, threads)}.`;
  const effects = [
    right?.final != null &&
      `the vote is right ${counted(right.final, "time")} (${amount(recorded.right?.final ?? null)} as recorded)`,
    `a critique is held on ${counted(deliberated, "thread")} (${amount(recorded.deliberated)} as recorded)`,
    recorded.tokens > 0 && `${percentage(tokens / recorded.tokens)} of the known tokens are spent`,
  ].filter(Boolean);
  const dropsTurns =
    deliberated !== recorded.deliberated ||
    tokens !== recorded.tokens ||
    group.byRound.length !== recorded.byRound.length;
  return [passage, ...(dropsTurns ? [`With fewer turns ${effects.join(", ")}.`] : []), ...leftOut];
}

const unvoted: { [Name in Unvoted]: (figures: NonNullable<Group[Name]>) => string } = {
  advisor({ dispositions, converged, threads }) {
    const answered = Object.values(dispositions).reduce<number>((total, count) => total + Number(count), 0);
    const accepted =
      answered > 0 ? `, and advisors accepted ${outOf(dispositions.accept, answered)} relayed claims` : "";
    return `${outOf(converged.count, threads)} advisor councils converged${accepted}.`;
  },
  specialist({ specialists, threads }) {
    const total = (fate: "raised" | "applied"): number => sum(Object.values(specialists), ({ fixes }) => fixes[fate]);
    const fixes =
      total("raised") > 0
        ? `${outOf(total("applied"), total("raised"))} required fixes were applied`
        : "no fix was required";
    return `In ${counted(threads, "specialist council")} ${fixes}.`;
  },
  panel: ({ merged, threads }) => `The chair merged the answers in ${outOf(merged, threads)} panels.`,
};

const unvotedNames = Object.keys(unvoted) as Unvoted[];

const reviews = (group: Group): string[] =>
  unvotedNames.flatMap((name) => (group[name] ? unvoted[name](group[name] as never) : []));

/** What a reader must know of a group. */
export function headlines(group: Group): string[] {
  const voted =
    group.threads > 0
      ? [learning, brokenTies, againstBest, forecasts, fewerMembers, caveats].flatMap((say) => say(group))
      : [];
  const sentences = [...whatIf(group), ...promises(group), ...voted, ...reviews(group)];
  return sentences.length > 0 ? sentences : ["There is no decided or escalated thread to study."];
}

export const remarks = (group: Group): string[] =>
  [repeats, silenced, ties, signOffs, spending].flatMap((say) => say(group));

export function comparison({ compare }: Study): string[] {
  if (!compare) return [];
  const { a, b, pairs, difference, ci, p, tokenRatio, unavailable } = compare;
  if (difference === null) return [`${a.group} and ${b.group} cannot be compared. ${unavailable?.tokenRatio}`];
  const gap = `${points(difference)} points${ci ? ` (95% interval ${pointRange(ci)})` : ""}`;
  return [
    `On the ${counted(pairs, "item")} that they share, ${a.group} got ${amount(a.accuracy.count)} right and ${b.group} ${amount(b.accuracy.count)}: ${gap}${difference === 0 ? "" : chance(p)}.`,
    tokenRatio === null
      ? `${unavailable?.tokenRatio}`
      : `${a.group} spent ${fixed(tokenRatio, 2)} times the tokens of ${b.group}.`,
  ];
}

/** What was studied, and what was not. */
export function scope({ by, tags = {}, policy, groups, leftOut }: Study): string {
  const threads = sum(
    Object.values(groups),
    (group) => group.threads + sum(unvotedNames, (name) => group[name]?.threads),
  );
  const tagged = Object.entries(tags).map((pair) => pair.join("="));
  const omitted = [
    leftOut.open > 0 && `${amount(leftOut.open)} open`,
    leftOut.skipped > 0 && `${amount(leftOut.skipped)} skipped`,
    leftOut.forks > 0 && `${counted(leftOut.forks, "fork")} (see --forks)`,
  ].filter(Boolean);
  return [
    counted(threads, "thread"),
    tagged.length > 0 ? ` tagged ${tagged.join(" and ")}` : "",
    by === undefined ? "" : `, by ${by}`,
    policy ? `, replayed under ${JSON.stringify(policy)}` : "",
    omitted.length > 0 ? `. Left out: ${omitted.join(", ")}.` : ".",
  ].join("");
}

/** How several groups came out, taken together. */
export function acrossGroups({ groups }: Study): string[] {
  const all = Object.values(groups);
  if (all.length < 2) return [];
  const changes = all.flatMap(({ right, deliberated }) =>
    right?.test.difference != null && deliberated > 0 ? [right.test] : [],
  );
  const leads = all.flatMap(({ baselines, threads, oneMember }) =>
    baselines && oneMember < threads ? [baselines.best.test] : [],
  );
  const up = (tests: readonly Test[]): Test[] => tests.filter(({ difference }) => (difference ?? 0) > 0);
  const clear = (tests: readonly Test[]): string => some(tests.filter(({ p }) => p !== null && p < 0.05).length);
  const down = changes.filter(({ difference }) => (difference ?? 0) < 0);
  return [
    changes.length > 1 &&
      `Deliberation raised the vote's accuracy in ${some(up(changes).length)} of ${changes.length} groups and lowered it in ${some(down.length)}; the change is beyond chance in ${clear(changes)}.`,
    leads.length > 1 &&
      `The council did no better than its best member in ${some(leads.length - up(leads).length)} of ${leads.length} groups, and clearly beat it in ${clear(up(leads))}.`,
    all.every(({ right }) => !right) && "No group has an outcome, so accuracy is unknown.",
  ].filter((sentence) => sentence !== false);
}
