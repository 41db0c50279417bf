import { type Block, items, section } from "../../../projections/blocks.js";
import type { Group, Study } from "../figures.js";
import { comparison, headlines, remarks, scope } from "./findings.js";
import { overview, tablesOf } from "./tables.js";

export type NamedGroup = readonly [name: string, group: Group];

const MOST_IN_DETAIL = 12;

/** The groups that are shown in full: those compared, then the largest.  */
export function inDetail({ groups, compare }: Study): NamedGroup[] {
  const all = Object.entries(groups);
  const compared = ([name]: NamedGroup): number => Number(name === compare?.a.group || name === compare?.b.group);
  const ranked = all.toSorted((a, b) => compared(b) - compared(a) || b[1].threads - a[1].threads);
  const chosen = new Set(ranked.slice(0, MOST_IN_DETAIL));
  return all.filter((group) => chosen.has(group));
}

export function overviewOf({ groups }: Study): Block[] {
  const all = Object.entries(groups);
  const text = `The ${MOST_IN_DETAIL} largest groups are shown in full. Choose another with --tag, or read all with --json.`;
  const note: Block[] = all.length > MOST_IN_DETAIL ? [{ kind: "aside", text }] : [];
  return all.length > 1 ? [...overview(all), ...note] : [];
}

export const titleOf = ({ policy }: Study): string => (policy ? "Council study: what if" : "Council study");

/** A study for a terminal. */
export const blocksOf = (study: Study): Block[] => [
  { kind: "title", text: titleOf(study) },
  { kind: "aside", text: scope(study) },
  ...overviewOf(study),
  ...section("Comparison", items(comparison(study))),
  ...inDetail(study).flatMap(([name, group]) =>
    section(
      study.by === undefined ? "Findings" : `${study.by} = ${name}`,
      items([...headlines(group), ...remarks(group)]),
      tablesOf(group),
    ),
  ),
];
