import { bareName, familyNames, type Named } from "./families.js";

export type Withhold = (text: string) => string;

// Names are in Latin letters, so one stands as a word in a script without spaces too.
const START = String.raw`(?<![\p{sc=Latin}\p{N}])`;
const END = String.raw`(?![\p{sc=Latin}\p{N}])`;
const HYPHEN = String.raw`[-\u2010-\u2015]`;
const OPENERS = "*_\"“'‘`";
const AFTER_INTRODUCTION = String.raw`\s{1,3}(?:an?\s)?[${OPENERS}]{0,2}`;
const INTRODUCTION = String.raw`(?:(?<!such |well )as|I\s{1,3}am|I['’]m|made\s{1,3}by)${AFTER_INTRODUCTION}`;
const VERSION = String.raw`(?:(?:${HYPHEN}| )?\d[a-z\d]{0,8}(?![a-z\d])(?:\.\d{1,3})?|(?:${HYPHEN}| )(?:opus|sonnet|haiku|pro|flash|mini|turbo)){0,4}`;
/** What leads from one name to the next within an introduction, as in "Google's Gemini" or "Claude, built by Anthropic". */
const LINK = String.raw`(?:['’]s | \(?|,? (?:from|by) |,? (?:[a-z ]{0,30} )?(?:created|developed|trained|built) by )`;

/** Longest first, so that a name is never cut short by another that it begins with. */
const anyOf = (names: readonly string[]): string =>
  `(?:${names
    .toSorted((a, b) => b.length - a.length)
    .map((name) => name.replace(/[.+/]/g, "\\$&").replaceAll("-", HYPHEN))
    .join("|")})`;

interface Patterns {
  readonly hints: readonly RegExp[];
  readonly name: RegExp | undefined;
  readonly introduction: RegExp;
  readonly introduced: RegExp;
}

function patternsFor(names: readonly string[], families: readonly string[]): Patterns {
  // "As meta-analyses show" introduces no one.
  const introduced = `${anyOf([...names, ...families])}${VERSION}${END}(?!${HYPHEN}[a-z]{4})`;
  return {
    // Most texts name nobody, and these plain searches tell so several times faster than the exact patterns.
    // They must fold case as those do, or they would rule out a text that those match.
    hints: [
      new RegExp(`(?:as|m|by)${AFTER_INTRODUCTION}${anyOf(families)}`, "iu"),
      ...(names.length > 0 ? [new RegExp(anyOf(names), "iu")] : []),
    ],
    name: names.length > 0 ? new RegExp(START + anyOf(names) + END, "giu") : undefined,
    introduction: new RegExp(`${START}(${INTRODUCTION})(${introduced}(?:${LINK}${introduced}){0,3})`, "giu"),
    introduced: new RegExp(START + introduced, "giu"),
  };
}

/** Most threads seat the same few rosters, so their patterns are built once. */
const built = new Map<string, Patterns>();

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
  const families = members.flatMap(({ family }) => family ?? []);

  const key = `${names} ${families}`;
  if (built.size > 200) built.clear();
  const patterns = built.get(key) ?? patternsFor(names, [...new Set([...familyNames, ...families])]);
  built.set(key, patterns);
  const { hints, name, introduction, introduced } = patterns;

  // "I am Google's model" always introduces; in a debate about Google, "as Google is cheaper" does not.
  const hide = (whole: string, opening: string, who: string): string =>
    /^as/i.test(opening) && isSubject(/^[a-z]+|^\d+/i.exec(who)?.[0] as string)
      ? whole
      : opening + who.replace(introduced, standIn);
  return (text) => {
    if (!hints.some((hint) => hint.test(text))) return text;
    const anonymous = text.replace(introduction, hide);
    return name ? anonymous.replace(name, standIn) : anonymous;
  };
}
