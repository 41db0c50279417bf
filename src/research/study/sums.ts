// A study keeps only sums, so that shares of the log can be counted apart and then added.

/** `undefined` where the outcome does not say. */
export type Grade = boolean | undefined;

export interface Score {
  graded: number;
  right: number;
}

export const noScore = (): Score => ({ graded: 0, right: 0 });

export function addGrade(score: Score, grade: Grade): void {
  if (grade === undefined) return;
  score.graded++;
  if (grade) score.right++;
}

/** Two values for each thread. */
export interface Pairs {
  pairs: number;
  first: number;
  second: number;
  differences: number;
  squares: number;
  wins: number;
  losses: number;
  /** Pairs with a value other than 0 or 1. */
  fractional: number;
}

export const noPairs = (): Pairs => ({
  pairs: 0,
  first: 0,
  second: 0,
  differences: 0,
  squares: 0,
  wins: 0,
  losses: 0,
  fractional: 0,
});

export function addPair(sums: Pairs, first: number | Grade, second: number | Grade): void {
  if (first === undefined || second === undefined) return;
  const [a, b] = [Number(first), Number(second)];
  sums.pairs++;
  sums.first += a;
  sums.second += b;
  sums.differences += a - b;
  sums.squares += (a - b) ** 2;
  if (a > b) sums.wins++;
  if (a < b) sums.losses++;
  if (!Number.isInteger(a) || !Number.isInteger(b)) sums.fractional++;
}

export interface Cost {
  tokens: number;
  unknownTurns: number;
}

export function addCost(sum: Cost, { tokens, unknownTurns }: Cost): void {
  sum.tokens += tokens;
  sum.unknownTurns += unknownTurns;
}

export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

export const bump = <Key>(counts: Map<Key, number>, key: Key): void => void counts.set(key, (counts.get(key) ?? 0) + 1);

/** Adds numbers, joins lists, and goes into maps and objects. It uses up both arguments. */
export function merged<Sums>(a: Sums, b: Sums): Sums {
  if (a === undefined || b === undefined) return a ?? b;
  if (typeof a === "number") return (a + (b as number)) as Sums;
  if (Array.isArray(a)) return a.concat(b) as Sums;
  if (a instanceof Map) for (const [key, value] of b as typeof a) a.set(key, merged(a.get(key), value));
  else
    for (const key of Object.keys(b as object) as (keyof Sums)[])
      (a as Sums)[key] = merged((a as Sums)[key], (b as Sums)[key]);
  return a;
}

/** Numbers in their order, so that `seed-2` comes before `seed-10`. */
const collator = new Intl.Collator("en", { numeric: true });

/** A map's values made into figures, in an order that does not depend on how the log was read. */
export const byName = <Value, Figure>(
  map: ReadonlyMap<string, Value>,
  figure: (value: Value) => Figure,
): Map<string, Figure> =>
  new Map(
    [...map]
      .sort(([a], [b]) => collator.compare(a, b) || (a < b ? -1 : 1))
      .map(([name, value]) => [name, figure(value)]),
  );
