import { normalized } from "../../domain/normalized.js";

/** Case, width, spacing and the shape of quotes. Unlike NFKC, it leaves 2² apart from 22. */
const folded = (text: string): string =>
  normalized(text.replace(/[\uff01-\uffee]+/g, (wide) => normalized(wide, "NFKC")))
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”„«»「」『』]/g, '"')
    .replace(/\s+/g, " ")
    .trim()
    .toLowerCase();

const WRAPPED = /^(?:([*_`"'])(.+)\1|\((.+)\)|\[(.+)\])$/;
const CLOSING = /(?<![.])(?:[.。,;:]|!{1,3})$/;
/** A number before another, as in 3 - 5, is a range or a ratio. */
const NUMBERING =
  /^(?!\d+[.: –—-]+\d)(?:(?:option )?\(?([a-z]|\d{1,2})(?:\) ?|[.:] | [-–—] )|[-*•] (?!\d)|option:? )(?=\S)/;

const MOST_LAYERS = 8;

function unwrapped(text: string): string {
  const [, , ...inner] = WRAPPED.exec(text) ?? [];
  return inner.find(Boolean)?.trim() ?? text;
}

interface Bare {
  readonly words: string;
  /** The letter or number that it was listed under. */
  readonly number: string | undefined;
}

function bare(text: string): Bare {
  let [words, before] = [text, ""];
  let number: string | undefined;
  for (let layer = 0; layer < MOST_LAYERS && words !== before; layer++) {
    before = words;
    words = unwrapped(words).replace(CLOSING, "").trim();
    const numbering = number === undefined ? NUMBERING.exec(words) : null;
    if (numbering) [words, number] = [words.slice(numbering[0].length), numbering[1]];
  }
  if (/^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(words)) words = words.replaceAll(",", "");
  return { words: words.replace(/(?<=\p{L})[-_](?=\p{L})/gu, " "), number };
}

const MOST_DECORATION = 40;

/**
 * The one choice that a text can mean, whatever its emphasis, quotes, closing punctuation, case, width or numbering.
 * No word is ever dropped, so a hedge or a negation matches nothing. The closest spelling wins, and a tie is no match.
 */
export function matchChoice(text: string, choices: readonly string[]): string | undefined {
  if (choices.includes(text)) return text;
  const keys = choices.map(folded);
  const key = folded(text);
  if (keys.every(({ length }) => key.length > length + MOST_DECORATION)) return undefined;
  const theOne = (matches: readonly string[]): string | undefined => (matches.length === 1 ? matches[0] : undefined);
  for (let [layer, spelling] = [0, key]; layer < MOST_LAYERS; layer++, spelling = unwrapped(spelling)) {
    if (keys.includes(spelling)) return theOne(choices.filter((_, index) => keys[index] === spelling));
  }
  const { words, number } = bare(key);
  // With the options A and B, "A) B" names both.
  if (words === "" || (number !== undefined && number !== words && keys.includes(number))) return undefined;
  const agrees = (other: Bare): boolean =>
    other.words === words && (!number || !other.number || other.number === number);
  return theOne(choices.filter((_, index) => agrees(bare(keys[index] as string))));
}
