import { type Convened, memberIds } from "./thread.js";

/** A 32-bit integer hash. Old threads' labels depend on it, so it must never change. */
function mix(value: number): number {
  let bits = value >>> 0;
  for (const factor of [0x7feb352d, 0x846ca68b]) bits = Math.imul(bits ^ (bits >>> 15), factor);
  return (bits ^ (bits >>> 16)) >>> 0;
}

function shuffled<Item>(items: readonly Item[], seed: number, stream: number): Item[] {
  const base = mix(seed ^ mix(stream + 1));
  return items
    .map((item, place) => ({ item, rank: mix(base + Math.imul(place + 1, 0x9e3779b9)) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}

/** Each member's label, fixed for the thread. The map is in the labels' order. */
export const labelsOf = (thread: Convened): Map<string, string> =>
  new Map(
    shuffled(memberIds(thread), thread.brief.seed, 0).map((id, place) => [
      id,
      `Member ${String.fromCharCode(65 + place)}`,
    ]),
  );

/** Each reader has an order of its own, so that no member is always read first. */
export const inReadersOrder = <Item>(thread: Convened, reader: string, items: readonly Item[]): Item[] =>
  shuffled(items, thread.brief.seed, memberIds(thread).indexOf(reader) + 2);
