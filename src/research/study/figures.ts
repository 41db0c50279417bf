import { listed, quoted, refuse } from "../../domain/errors.js";
import type { Collection } from "./collect.js";
import type { Cost } from "./cost.js";
import { finalRight } from "./grading.js";
import { DEFAULT_FLOOR } from "./observation.js";
import { EVERYTHING, type StudyOptions } from "./options.js";
import { panelFigures } from "./panels.js";
import { type Case, type DetailOf, ITEM, isVoted, type Voted } from "./protocols.js";
import { advisorFigures, specialistFigures } from "./reviews.js";
import { byName, type Contrast, contrast, mean, type Rate, rateOf, sum, tidy } from "./statistics.js";
import { type Subsets, subsetsOf } from "./subsets.js";
import { type Explained, explained, type Maybe, Unknown } from "./unknown.js";
import { type VoteFigures, voteFigures } from "./votes.js";

const MAX_GROUPS = 5000;

export type Unvoted = Exclude<Case["protocol"], "cross-model">;

/** The figures of each protocol that has no vote. They stand in a group under its name, if it has such threads. */
const unvoted = {
  advisor: advisorFigures,
  specialist: specialistFigures,
  panel: panelFigures,
} satisfies { [Name in Unvoted]: (cases: readonly Case<DetailOf<Name>>[]) => object };

interface WhatIfFigures {
  undetermined: number;
  undeterminedThreads: string[];
  changedGate: { threadId: string; from: Case["gate"]; to: Case["gate"] }[];
  /** The replayed final vote against the recorded one. */
  versusRecorded: Contrast;
  /** The same threads as they took place. */
  recorded: VoteFigures;
}

type GroupFigures = VoteFigures & { subsets: Maybe<Subsets> } & Partial<WhatIfFigures> & {
    [Name in Unvoted]?: ReturnType<(typeof unvoted)[Name]>;
  };

interface Side extends Pick<Cost, "tokens" | "unknownTurns"> {
  group: string;
  accuracy: Rate;
}

/** `difference` is the accuracy of `a` less that of `b`, and `tokenRatio` the tokens of `a` over those of `b`. */
interface Comparison extends Contrast {
  a: Side;
  b: Side;
  tokenRatio: Maybe<number>;
}

interface Figures extends Pick<StudyOptions, "by" | "tags" | "policy"> {
  groups: Map<string, GroupFigures>;
  compare?: Comparison | undefined;
  leftOut: Collection["leftOut"];
}

export type Study = Explained<Figures>;
export type Group = Explained<GroupFigures>;

const votedIn = (cases: readonly Case[]): Voted[] =>
  cases.filter((found): found is Voted => isVoted(found) && !found.undetermined);

function whatIfFigures(cases: readonly Case[], sources: Collection["sources"]): WhatIfFigures {
  const undetermined = cases.filter(({ undetermined }) => undetermined).map(({ threadId }) => threadId);
  const replayed = votedIn(cases) as (Voted & { recorded: Voted })[];
  return {
    undetermined: undetermined.length,
    undeterminedThreads: undetermined.sort(),
    changedGate: replayed
      .filter(({ gate, recorded }) => gate !== recorded.gate)
      .map(({ threadId, gate, recorded }) => ({ threadId, from: recorded.gate, to: gate }))
      .sort((a, b) => (a.threadId < b.threadId ? -1 : 1)),
    versusRecorded: contrast(replayed, finalRight, ({ recorded }) => finalRight(recorded)),
    recorded: voteFigures(
      replayed.map(({ recorded }) => recorded),
      sources,
    ),
  };
}

const NOTHING_SHARED = "The two groups share no resolved item. Tag each thread with item=ID.";

function tokenRatio(a: Side, b: Side): Maybe<number> {
  const uncounted = [a, b].filter(({ unknownTurns }) => unknownTurns > 0).map(({ group }) => group);
  if (a.accuracy.of === 0) return new Unknown(NOTHING_SHARED);
  if (uncounted.length > 0)
    return new Unknown(`Cost is unknown: turns of ${uncounted.join(" and ")} have no token count.`);
  return b.tokens > 0 ? a.tokens / b.tokens : new Unknown(`Cost is unknown: ${b.group} has no tokens.`);
}

/** Pairs two groups' threads by item. Several threads on one item count as their mean. */
function compareGroups(groups: ReadonlyMap<string, Case[]>, [nameA, nameB]: readonly [string, string]): Comparison {
  function itemsOf(name: string): Map<string, Voted[]> {
    const cases =
      groups.get(name) ??
      refuse(
        "INVALID_INPUT",
        `There is no group ${quoted(name)}. The groups are: ${listed([...groups.keys()]) || "none"}.`,
      );
    const graded = votedIn(cases).filter((found) => found.unit.startsWith(ITEM) && finalRight(found) !== undefined);
    return Map.groupBy(graded, ({ unit }) => unit);
  }
  const [itemsOfA, itemsOfB] = [itemsOf(nameA), itemsOf(nameB)];
  const shared = [...itemsOfA].flatMap(([unit, a]) =>
    itemsOfB.has(unit) ? [{ unit, a, b: itemsOfB.get(unit) as Voted[] }] : [],
  );
  const accuracyOf = (key: "a" | "b") => (item: Record<"a" | "b", Voted[]>) => mean(item[key], finalRight);
  const side = (group: string, key: "a" | "b"): Side => ({
    group,
    accuracy: rateOf(shared, accuracyOf(key), NOTHING_SHARED),
    tokens: tidy(sum(shared, (item) => mean(item[key], ({ tokens }) => tokens))),
    unknownTurns: sum(shared, (item) => sum(item[key], ({ unknownTurns }) => unknownTurns)),
  });
  const [a, b] = [side(nameA, "a"), side(nameB, "b")];
  return { a, b, ...contrast(shared, accuracyOf("a"), accuracyOf("b")), tokenRatio: tokenRatio(a, b) };
}

export function figuresOf({ cases, sources, leftOut }: Collection, { by, tags, policy, compare }: StudyOptions): Study {
  const groups =
    by === undefined
      ? new Map([[EVERYTHING, cases]])
      : byName(
          cases,
          ({ group }) => group,
          (own) => own,
        );
  if (groups.size > MAX_GROUPS)
    refuse("TOO_LARGE", `That tag has over ${MAX_GROUPS} values. Group by another, or narrow the study with --tag.`);
  function groupFigures(own: readonly Case[]): GroupFigures {
    const voted = votedIn(own);
    const others = Map.groupBy(
      own.values().filter((found) => !isVoted(found)),
      ({ protocol }) => protocol as Unvoted,
    );
    return {
      ...voteFigures(voted, sources),
      subsets: subsetsOf(voted, policy?.escalateBelow ?? DEFAULT_FLOOR),
      ...Object.fromEntries([...others].map(([name, some]) => [name, unvoted[name](some as never)])),
      ...(policy && whatIfFigures(own, sources)),
    };
  }
  return explained<Figures>({
    by,
    tags,
    policy: typeof policy?.gate === "object" ? { ...policy, gate: policy.gate.id } : policy,
    groups: new Map([...groups].map(([name, own]) => [name, groupFigures(own)])),
    compare: compare && compareGroups(groups, compare),
    leftOut,
  });
}
