import { listed, quoted, refuse } from "../../domain/errors.js";
import { type Contrast, contrast, type Rate, rateOf, tidy } from "./statistics.js";
import { addPair, type Cost, noPairs } from "./sums.js";
import type { GroupSums, ItemSums } from "./totals.js";
import { type Maybe, Unknown } from "./unknown.js";

export interface Side extends Cost {
  group: string;
  accuracy: Rate;
}

/** `difference` is the accuracy of `a` less that of `b`, and `tokenRatio` the tokens of `a` over those of `b`. */
export interface Comparison extends Contrast {
  a: Side;
  b: Side;
  tokenRatio: Maybe<number>;
}

const NOTHING_SHARED = "The two groups share no resolved item. Tag each thread with item=ID.";

function tokenRatio(a: Side, b: Side): Maybe<number> {
  const uncounted = [a, b].filter(({ unknownTurns }) => unknownTurns > 0).map(({ group }) => group);
  if (a.accuracy.of === 0) return new Unknown(NOTHING_SHARED);
  if (uncounted.length > 0)
    return new Unknown(`Cost is unknown: turns of ${uncounted.join(" and ")} have no token count.`);
  return b.tokens > 0 ? a.tokens / b.tokens : new Unknown(`Cost is unknown: ${b.group} has no tokens.`);
}

/** Pairs two groups' threads by item. Several threads on one item count as their mean, since they are not independent. */
export function compareGroups(groups: ReadonlyMap<string, GroupSums>, names: readonly [string, string]): Comparison {
  const [itemsOfA, itemsOfB] = names.map(
    (name) =>
      groups.get(name)?.items ??
      refuse(
        "INVALID_INPUT",
        `There is no group ${quoted(name)}. The groups are: ${listed([...groups.keys()]) || "none"}.`,
      ),
  ) as [GroupSums["items"], GroupSums["items"]];

  const shared = [...itemsOfA.keys()].filter((item) => itemsOfB.has(item));
  const [ofA, ofB] = [itemsOfA, itemsOfB].map((items) => shared.map((item) => items.get(item))) as [
    ItemSums[],
    ItemSums[],
  ];
  const pairs = noPairs();
  ofA.forEach(({ right, graded }, place) => {
    const other = ofB[place] as ItemSums;
    addPair(pairs, right / graded, other.right / other.graded);
  });
  const side = (group: string, items: readonly ItemSums[], right: number): Side => ({
    group,
    accuracy: rateOf(tidy(right), shared.length, NOTHING_SHARED),
    tokens: tidy(items.reduce((sum, { tokens, graded }) => sum + tokens / graded, 0)),
    unknownTurns: items.reduce((sum, { unknownTurns }) => sum + unknownTurns, 0),
  });
  const [a, b] = [side(names[0], ofA, pairs.first), side(names[1], ofB, pairs.second)];
  return { a, b, ...contrast(pairs), tokenRatio: tokenRatio(a, b) };
}
