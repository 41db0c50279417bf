import { bareName, familyNames, type Named } from "./families.js";

export type Withhold = (text: string) => string;

const START = String.raw`(?<![\p{L}\p{N}])`;
const END = String.raw`(?![\p{L}\p{N}])`;
const INTRODUCTION = String.raw`(?:(?<!such |well )as|I\s{1,3}am|I['’]m|made\s{1,3}by)\s{1,3}(?:an?\s)?[*_"“]{0,2}`;
const VERSION = String.raw`(?:[- ]?\d[a-z\d]{0,8}(?:\.\d{1,3})?|[- ](?:opus|sonnet|haiku|pro|flash|mini|turbo)){0,4}`;
const MAKER_FOLLOWS = String.raw`,?\s(?:[\p{L} ]{0,30}\s)?(?:created|developed|trained|built)\sby\s`;

/** Longest first, so that a name is never cut short by another that it begins with. */
const anyOf = (names: readonly string[]): string =>
  `(?:${names
    .toSorted((a, b) => b.length - a.length)
    .map((name) => name.replace(/[.+/]/g, "\\$&"))
    .join("|")})`;

const KNOWN_FAMILY = anyOf(familyNames);

/**
 * Hides who wrote a text. A name that the brief itself uses is the subject of the debate, and a very short one
 * is likely an ordinary word, so both stay.
 */
export function withholder(
  members: readonly Named[],
  brief: readonly (string | null | undefined)[],
  standIn: string,
): Withhold {
  const subject = brief.join("\n");
  const folded = subject.toLowerCase();
  const isSubject = (name: string): boolean =>
    folded.includes(name.toLowerCase()) && new RegExp(START + anyOf([name]) + END, "iu").test(subject);
  const spellings = members.flatMap(({ id, model = id }) => [id, model, bareName(id), bareName(model)]);
  const names = [...new Set(spellings)].filter((name) => name.length > 3 && !isSubject(name));
  const given = members.flatMap(({ family }) => (family && !familyNames.includes(family) ? [family] : []));
  const anyFamily = given.length > 0 ? anyOf([...familyNames, ...given]) : KNOWN_FAMILY;
  const family = anyFamily + VERSION + END;

  // Most texts name nobody, and this plain search tells so several times faster than the exact patterns.
  const mayName = new RegExp(`[\\s*_"“]${anyFamily}${names.length > 0 ? `|${anyOf(names)}` : ""}`, "i");
  const name = names.length > 0 ? new RegExp(START + anyOf(names) + END, "giu") : undefined;
  const introduced = new RegExp(`${START}(${INTRODUCTION})${family}`, "giu");
  const maker = new RegExp(`(${standIn.replace(/[[\]]/g, "\\$&")}${MAKER_FOLLOWS})${family}`, "giu");
  return (text) =>
    mayName.test(text)
      ? (name ? text.replace(name, standIn) : text).replace(introduced, `$1${standIn}`).replace(maker, `$1${standIn}`)
      : text;
}
