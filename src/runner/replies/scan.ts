/** A span of a reply that looks like an object. It may not be valid JSON. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly tooDeep: boolean;
}

export interface Scan {
  readonly spans: readonly Span[];
  /** Where the reply proper begins, after any leading `<think>` block. */
  readonly speechStart: number;
}

const MOST_OBJECTS = 1000;
const DEEPEST = 64;
const LONGEST_LINE = 2000;
const CLOSING_QUOTES: Readonly<Record<string, string>> = { '"': '"', "'": "'", "“": "”" };

const AFTER_STRING = /[ \t]{0,99}(?:[,:}\]\r\n/]|$)|[ \t]{100}/y;

/** A quote that no punctuation follows is inside the string, as in 5" disk. */
function endsString(text: string, at: number, quote: string): boolean {
  AFTER_STRING.lastIndex = at + 1;
  return text[at] === quote && AFTER_STRING.test(text);
}

/** Finds the brace that closes the one at `start`, past strings and comments. `end` is -1 if there is none. */
function spanAt(text: string, start: number): Span {
  let [braces, brackets, tooDeep, previous] = [0, 0, false, ""];
  for (let at = start; at < text.length; at++) {
    const character = text[at] as string;
    if (character <= " ") continue;
    // An apostrophe opens a string only where a key or a value may begin.
    const quote = (character === '"' || "{[,:".includes(previous)) && CLOSING_QUOTES[character];
    if (quote) {
      for (at++; at < text.length && !endsString(text, at, quote); at++) if (text[at] === "\\") at++;
    } else if (character === "/" && text[at - 1] !== ":" && "/*".includes(text[at + 1] ?? " ")) {
      const end = text[at + 1] === "/" ? text.indexOf("\n", at) : text.indexOf("*/", at + 2) + 1;
      if (end <= 0) break;
      at = end;
      continue;
    } else if (character === "{") braces++;
    else if (character === "[") brackets++;
    else if (character === "]") brackets--;
    else if (character === "}" && --braces === 0) return { start, end: at + 1, tooDeep };
    tooDeep ||= braces + brackets > DEEPEST;
    previous = character;
  }
  return { start, end: -1, tooDeep };
}

const lineBefore = (text: string, at: number, from: number): string =>
  text
    .slice(Math.max(from, at - LONGEST_LINE), at)
    .split("\n")
    .at(-1) as string;

const lineAfter = (text: string, at: number): string => text.slice(at, at + LONGEST_LINE).split("\n", 1)[0] as string;

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** The outermost objects outside any reasoning. `namesField` tells whether a text could be part of the reply. */
export function scanObjects(text: string, namesField: (text: string) => boolean): Scan | "truncated" | "too-many" {
  const landmark =
    /[<[](\/?)(?:think(?:ing)?|reasoning|thought|scratchpad)[>\]]|\{(?=\s{0,200}(?:["'“}]|\/[/*]|\w{1,64}\s?:|$))/gi;
  const closingTag = /[<[]\/(?:think(?:ing)?|reasoning|thought|scratchpad)[>\]]/gi;
  let closing: RegExpExecArray | null | undefined;
  /** Remembers its last result, so that the text is searched once however often it is asked. */
  function reasoningEnd(from: number): number {
    closingTag.lastIndex = from;
    if (closing !== null && (closing === undefined || closing.index < from)) closing = closingTag.exec(text);
    return closing ? closing.index + closing[0].length : -1;
  }
  /** A brace in the middle of a sentence that is never closed on its line, as in a remark about someone's code. */
  function isStray(at: number): boolean {
    const line = lineAfter(text, at);
    if (line.length === LONGEST_LINE || namesField(line) || /[:,[{]$/.test(line.trimEnd())) return false;
    return (
      lineBefore(text, at, speechStart).trim() !== "" && text[at + line.length] === "\n" && spanAt(line, 0).end < 0
    );
  }

  let spans: Span[] = [];
  let [speechStart, count] = [0, 0];
  for (let match = landmark.exec(text); match; match = landmark.exec(text)) {
    if (++count > MOST_OBJECTS) return "too-many";
    if (match[1] === "") {
      const end = reasoningEnd(landmark.lastIndex);
      // A tag that is never closed begins reasoning only at the start of a line. Elsewhere it is talked about.
      if (end < 0 && lineBefore(text, match.index, speechStart).trim() === "") return "truncated";
      if (end < 0) continue;
      if (text.slice(speechStart, match.index).trim() === "") speechStart = end;
      landmark.lastIndex = end;
    } else if (match[1] === "/") {
      // Some servers put the opening tag in the prompt, so all before the first closing one was reasoning.
      if (speechStart === 0) [spans, speechStart] = [[], landmark.lastIndex];
    } else if (!isStray(match.index)) {
      const span = spanAt(text, match.index);
      const end = speechStart === 0 ? reasoningEnd(match.index) : -1;
      const inReasoning = end >= 0 && (span.end < 0 || (end < span.end && !isJson(text.slice(span.start, span.end))));
      if (inReasoning) [spans, speechStart] = [[], end];
      else if (span.end < 0) return "truncated";
      else spans.push(span);
      landmark.lastIndex = inReasoning ? end : span.end;
    }
  }
  return { spans, speechStart };
}
