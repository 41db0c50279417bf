import { bareName, kinOf, type Named } from "../families.js";
import type { Terms } from "../terms.js";
import { type Convened, said, type Transcript, underPrompts1 } from "../thread.js";
import { EVERYDAY_2, FAMILIES_1, INTRODUCTIONS_2, MODEL_WORDS_2, MORE_NAMES_2 } from "./names.js";

export type Withhold = (text: string) => string;

type Subject = readonly (string | null | undefined)[];

// Most names are in Latin letters, so one stands as a word in a script without spaces too.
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

const INTRODUCTION_2 = String.raw`(?:${INTRODUCTION}|(?<!\p{sc=Cyrillic})${anyOf(INTRODUCTIONS_2).replaceAll("'", "['’]")}\s{0,3}[${OPENERS}「]{0,2})`;
const NAMES_1 = Object.values(FAMILIES_1).flat();
const NAMES_2 = [...NAMES_1, ...Object.values(MORE_NAMES_2).flat()];

/** Most threads seat the same few rosters, so their patterns are built once. */
const built = new Map<string, RegExp>();

function pattern(source: string, flags = "giu"): RegExp {
  if (built.size > 1000) built.clear();
  const known = built.get(flags + source) ?? new RegExp(source, flags);
  built.set(flags + source, known);
  return known;
}

/** A name with its version. "As meta-analyses show" names no one. */
const versioned = (names: readonly string[]): string => `${anyOf(names)}${VERSION}${END}(?!${HYPHEN}[a-z]{4})`;

/** Tells whether a text uses a name. Each name is sought once, however often it is asked for. */
function mentionsIn(texts: Subject): (name: string) => boolean {
  const text = texts.join("\n");
  const folded = text.toLowerCase();
  const found = new Map<string, boolean>();
  return (spelled) => {
    const name = spelled.toLowerCase();
    if (!found.has(name))
      found.set(name, folded.includes(name) && pattern(START + anyOf([name]) + END, "iu").test(text));
    return found.get(name) as boolean;
  };
}

const spellingsOf = (members: readonly Named[]): string[] => [
  ...new Set(members.flatMap(({ id, model = id }) => [id, model, bareName(id), bareName(model)])),
];

const ANY_KNOWN_NAME = new RegExp(anyOf(NAMES_2), "iu");

/** Most texts name nobody. A plain search tells so, and then the exact patterns are not even built. */
function whereNamed(members: readonly Named[], build: () => Withhold): Withhold {
  const seated = pattern(anyOf([...spellingsOf(members), ...members.flatMap(({ family }) => family ?? [])]), "iu");
  let withhold: Withhold | undefined;
  return (text) => {
    if (!seated.test(text) && !ANY_KNOWN_NAME.test(text)) return text;
    withhold ??= build();
    return withhold(text);
  };
}

/**
 * Hides members' ids, and any name after a phrase that introduces its speaker. A name that the brief itself uses is the
 * subject of the debate, and a very short one is likely an ordinary word, so both stay.
 */
function withholder(
  thread: Convened,
  members: readonly Named[],
  isSubject: (name: string) => boolean,
  standIn: string,
): Withhold {
  return whereNamed(members, () => {
    const prompts1 = underPrompts1(thread);
    const ids = spellingsOf(members).filter((name) => name.length > 3 && !isSubject(name));
    const who = versioned([
      ...ids,
      ...(prompts1 ? NAMES_1 : NAMES_2),
      ...members.flatMap(({ family }) => family ?? []),
    ]);
    const opening = prompts1 ? `${START}(${INTRODUCTION})` : `((?:${START}|(?![a-z]))${INTRODUCTION_2})`;
    const introduction = pattern(`${opening}(${who}(?:${LINK}${who}){0,3})`);
    const [introduced, id] = [pattern(START + who), pattern(START + anyOf(ids) + END)];
    // "I am Google's model" always introduces; in a debate about Google, "as Google is cheaper" does not.
    const hide = (whole: string, phrase: string, names: string): string =>
      /^as/i.test(phrase) && isSubject(/^[a-z]+|^\d+|^./iu.exec(names)?.[0] as string)
        ? whole
        : phrase + names.replace(introduced, standIn);
    return (text) => {
      const anonymous = text.replace(introduction, hide);
      return ids.length > 0 ? anonymous.replace(id, standIn) : anonymous;
    };
  });
}

/** For what a chair relays to one member: it hides the others. */
export const chairsWithholder = (thread: Convened, others: readonly Named[], subject: Subject): Withhold =>
  withholder(thread, others, mentionsIn(subject), "another advisor");

/** The parts of a brief that prompts 1 did not show. */
function moreSubject(thread: Convened, transcript: Transcript): string[] {
  const { action, files }: Terms = underPrompts1(thread) ? {} : said<Terms>(transcript, 0);
  return [JSON.stringify(action ?? ""), ...(files ?? []).flatMap(({ name, text }) => [name, text])];
}

const WITHHELD = "[withheld]";
const SENTENCE = /[^\n。！？]*?(?:[.!?](?=\s)|[\n。！？]|$)/g;
/** What makes a name someone else's, as in "Claude Shannon" or "Google Cloud". */
const SURNAME = /^ (?!Code|Assistant|Model|Here|Chat|Large|Medium|Small|Instruct)\p{Lu}\p{Ll}{2}/u;

/** No list has every way to introduce oneself. But in any language it takes one's own name. */
function ownNamesHider(names: readonly string[]): Withhold {
  const [telling, everyday] = [false, true].map((kind) => names.filter((name) => EVERYDAY_2.includes(name) === kind));
  const hider = (some: readonly string[] = []): Withhold => {
    const name = pattern(START + versioned(some));
    return (text) =>
      some.length === 0
        ? text
        : text.replace(name, (found: string, at: number) =>
            SURNAME.test(text.slice(at + found.length, at + found.length + 12)) ? found : WITHHELD,
          );
  };
  const [hideTelling, hideEveryday] = [hider(telling), hider(everyday)] as [Withhold, Withhold];
  const hint = pattern(anyOf(names), "iu");
  return (text) =>
    names.length === 0 || !hint.test(text)
      ? text
      : hideTelling(text).replace(SENTENCE, (sentence) =>
          sentence.includes(WITHHELD) || MODEL_WORDS_2.test(sentence) ? hideEveryday(sentence) : sentence,
        );
}

/** For what members read of each other, and the chair of them: it hides who wrote a text. */
export function membersWithholder(
  thread: Convened,
  transcript: Transcript,
  subject: Subject,
): (author: string) => Withhold {
  const members: readonly Named[] = thread.brief.roster;
  const isSubject = mentionsIn([...subject, ...moreSubject(thread, transcript)]);
  const common = withholder(thread, members, isSubject, WITHHELD);
  if (underPrompts1(thread)) return () => common;

  let firstWords: { seat: Named; mentions: (name: string) => boolean }[] | undefined;
  const seatOf = (member: string): Named => members.find(({ id }) => id === member) as Named;
  function withholderOf(seat: Named): Withhold {
    const kin = kinOf(seat);
    const aliases = [FAMILIES_1, MORE_NAMES_2].flatMap((names) =>
      Object.hasOwn(names, kin) ? (names[kin] ?? []) : [],
    );
    firstWords ??= thread.proposals.map(({ actor, seq }) => ({
      seat: seatOf(actor),
      mentions: mentionsIn([common(String(transcript[seq]?.data?.answer ?? ""))]),
    }));
    // Where another family's member gave the name in its blind answer, the debate is about it.
    const others = firstWords.filter((first) => kinOf(first.seat) !== kin);
    const isDebated = (name: string): boolean => isSubject(name) || others.some(({ mentions }) => mentions(name));
    // A seat of no known family, such as a program's, may be any model.
    const hideOwn = ownNamesHider((seat.family ? [kin, ...aliases] : NAMES_2).filter((name) => !isDebated(name)));
    return (text) => hideOwn(common(text));
  }
  const byAuthor = new Map(members.map((seat) => [seat.id, whereNamed(members, () => withholderOf(seat))]));
  return (author) => byAuthor.get(author) as Withhold;
}
