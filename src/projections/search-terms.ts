import { normalized } from "../domain/normalized.js";

// Text is cut into terms at ASCII punctuation. All other characters are folded
// here, in one way for what was said and for what is sought, so the two cannot disagree.

const BEYOND_ASCII = /[^\0-\x7f]+/g;
/** Soft hyphens, joiners and variation selectors stand inside a word, and so do not end it. */
const INVISIBLE = /(?!\u200b)[\p{Cf}\p{Variation_Selector}]/gu;
const NO_LETTER = /[^\p{L}\p{M}\p{N}]/gu;
const PICTURE = /\p{Extended_Pictographic}/u;
/** Accents, and the vowel points that Hebrew and Arabic mostly leave out. */
const OPTIONAL_MARKS = /(?=\p{M})[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]|\u0640/gu;
const SYLLABLES = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}]+/gu;
const UNSPACED_LETTERS = /[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+/gu;

/** A `*` costs as much as all the words that have it, so there are only a few, and none is very short. */
const MOST_STARS = 4;

/** Where no space marks a word's end, every short run of characters counts as a word. */
function runsOf(text: string, longest: number): string {
  const characters = [...text];
  let runs = " ";
  for (let start = 0; start < characters.length; start++) {
    let run = "";
    for (let end = start; end < Math.min(start + longest, characters.length); end++) {
      run += characters[end];
      runs += `${run} `;
    }
  }
  return runs;
}

function plain(characters: string): string {
  const letters = characters
    .replace(INVISIBLE, "")
    .replace(NO_LETTER, (sign) => (PICTURE.test(sign) ? ` ${sign} ` : " "));
  if (letters === " ") return letters;
  // Through upper case, which makes "ss" of "ß" and gives the dotless "ı" its dot.
  const lower = normalized(letters, "NFKD").toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ");
  return normalized(lower.replace(OPTIONAL_MARKS, ""), "NFC")
    .replace(SYLLABLES, (run) => runsOf(run, 2))
    .replace(UNSPACED_LETTERS, (run) => runsOf(run, 4));
}

/** Words and signs recur, and folding one takes a dozen passes. */
const folded = new Map<string, string>();

function remembered(characters: string): string {
  // A longer match would share its text's memory, and keep all of that alive.
  if (characters.length > 12) return plain(characters);
  let known = folded.get(characters);
  if (known === undefined) {
    if (folded.size >= 50_000) folded.clear();
    known = plain(characters);
    folded.set(characters, known);
  }
  return known;
}

const searchable = (text: string): string => text.replace(BEYOND_ASCII, remembered);

/** Every text in these payloads, however deep. Field names are left out. */
export function wordsIn(payloads: readonly unknown[]): string {
  const texts: string[] = [];
  const gather = (value: unknown): void => {
    if (typeof value === "string") texts.push(value);
    else if (typeof value === "object" && value !== null) for (const part of Object.values(value)) gather(part);
  };
  gather(payloads);
  return texts.join(" ");
}

const IS_ALPHANUMERIC = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[0-9A-Za-z]/.test(String.fromCharCode(code))),
);
const SLOTS = 4096;
const [lastStarts, lastLengths] = [new Int32Array(SLOTS), new Int32Array(SLOTS)];

/** Most words are repeats, so each is compared in place with the last that had its hash, and only then cut out. */
function distinctRuns(text: string, runs = new Set<string>()): Set<string> {
  // An array is read twice as fast as a string that has characters beyond Latin-1.
  const { buffer, byteOffset } = Buffer.from(`${text} `, "utf16le");
  const codes = new Uint16Array(buffer, byteOffset, text.length + 1);
  lastStarts.fill(-1);
  for (let start = 0, end = 0, slot = 0; end < codes.length; end++) {
    const code = codes[end] as number;
    if (code > 127 || IS_ALPHANUMERIC[code]) {
      slot = (slot * 31 + code) & (SLOTS - 1);
      continue;
    }
    const last = lastStarts[slot] as number;
    let isRepeat = last >= 0 && lastLengths[slot] === end - start;
    for (let at = 0; isRepeat && at < end - start; at++) isRepeat = codes[last + at] === codes[start + at];
    if (end > start && !isRepeat) {
      lastStarts[slot] = start;
      lastLengths[slot] = end - start;
      runs.add(text.slice(start, end));
    }
    start = end + 1;
    slot = 0;
  }
  return runs;
}

/** A text's distinct terms, in lower case. Repeats are dropped first, and only words beyond ASCII need folding. */
export function termsOf(text: string): string[] {
  const runs = distinctRuns(text.toLowerCase());
  const toFold = [...runs].filter((run) => /[^\0-\x7f]/.test(run));
  for (const run of toFold) runs.delete(run);
  return [...distinctRuns(searchable(toFold.join(" ")), runs)];
}

/** The terms of a search. One that ends in `*` stands for any word that begins so. */
export function soughtTerms(search: string): string[] {
  const terms = searchable(search.toLowerCase()).match(
    /[0-9A-Za-z\u0080-\uffff]{3,}\*(?![0-9A-Za-z\u0080-\uffff*])|[0-9A-Za-z\u0080-\uffff]+/g,
  );
  let stars = 0;
  return [...new Set(terms)].map((term) => (term.endsWith("*") && ++stars > MOST_STARS ? term.slice(0, -1) : term));
}
