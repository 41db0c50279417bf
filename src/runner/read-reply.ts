import { isDeepStrictEqual } from "node:util";
import type { Data } from "../domain/vocabulary.js";

export type Unreadable = "empty" | "truncated" | "unreadable";

/** `bare` means that the text was the object and nothing else. */
export type Reading =
  { readonly data: Data; readonly bare: boolean } | { readonly fault: Unreadable; readonly reason: string };

const EMPTY: Reading = { fault: "empty", reason: "The reply was empty." };
export const TRUNCATED = { fault: "truncated", reason: "The reply was cut off before its end. Be briefer." } as const;
const unreadable = (reason: string): Reading => ({ fault: "unreadable", reason });

const MOST_OBJECTS = 1000;
/** Each broken object may cost a pass over the text. */
const MOST_BROKEN = 32;
const DEEPEST = 64;
const EMPTY_OBJECT_ALONE = /^(?:```(?:json)?\s*)?\{\s*\}(?:\s*```)?$/i;
const END_OF_REASONING = /<\/think(?:ing)?>/gi;

/** Where the brace at `start` closes, or -1 if it never does. */
function endOfObject(text: string, start: number): { end: number; tooDeep: boolean } {
  let depth = 0;
  let lists = 0;
  let tooDeep = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') {
      for (at++; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
    } else if (character === "{") depth++;
    else if (character === "[") lists++;
    else if (character === "]") lists--;
    else if (character === "}" && --depth === 0) return { end: at + 1, tooDeep };
    tooDeep ||= depth + lists > DEEPEST;
  }
  return { end: -1, tooDeep };
}

function parsed(json: string): Data | undefined {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function afterReasoning(text: string, from: number): number {
  END_OF_REASONING.lastIndex = from;
  return END_OF_REASONING.test(text) ? END_OF_REASONING.lastIndex : -1;
}

interface Found {
  readonly source: string;
  readonly data: Data | undefined;
}

/** The objects that stand outside any reasoning and inside no other object, whether they are valid JSON or not. */
function objectsIn(text: string): Found[] | Reading {
  const landmark = /<(\/?)think(?:ing)?>|\{(?=\s{0,200}(?:["'}]|\/[/*]|\w{1,64}\s?:|$))/gi;
  let found: Found[] = [];
  let speechStart = 0;
  let broken = 0;
  for (let match = landmark.exec(text); match; match = landmark.exec(text)) {
    let resume = landmark.lastIndex;
    if (match[1] === "") {
      resume = afterReasoning(text, resume);
      if (resume < 0) return TRUNCATED;
      if (text.slice(speechStart, match.index).trim() === "") speechStart = resume;
    } else if (match[1] === "/") {
      // Some servers put the opening tag in the prompt, so all before the first closing one was reasoning.
      if (speechStart === 0) [found, speechStart] = [[], resume];
    } else {
      const { end, tooDeep } = endOfObject(text, match.index);
      const source = text.slice(match.index, end < 0 ? undefined : end);
      const data = end < 0 || tooDeep ? undefined : parsed(source);
      if (!data) broken++;
      if (broken > MOST_BROKEN || found.length > MOST_OBJECTS) return unreadable("The reply holds too many objects.");
      const reasoningEnd = data || speechStart > 0 ? -1 : afterReasoning(source, 0);
      if (reasoningEnd >= 0) {
        resume = match.index + reasoningEnd;
        [found, speechStart] = [[], resume];
      } else if (end < 0) return TRUNCATED;
      else {
        found.push({ source, data });
        resume = end;
      }
    }
    landmark.lastIndex = resume;
  }
  return found.length === 0 && text.slice(speechStart).trim() === "" ? EMPTY : found;
}

/**
 * Finds the one object that a model gave as its reply. It mends nothing and never chooses between two. The `fields`
 * that a reply may have serve only to tell a reply from other JSON that the model quotes: the engine judges the rest.
 */
export function readReply(text: string, fields: readonly string[]): Reading {
  const found = objectsIn(text);
  if (!Array.isArray(found)) return found;
  const namesField = new RegExp(`\\b(?:${fields.join("|")})["']?\\s?:`);
  const replies = found.filter(({ source, data }) =>
    data ? fields.some((field) => Object.hasOwn(data, field)) : namesField.test(source),
  );
  const [first, ...others] = replies.length > 0 ? replies : found;
  if (!first) return unreadable("The reply holds no JSON object.");
  if (!first.data || others.some(({ data }) => !data)) return unreadable("The reply's object is not valid JSON.");
  if (others.some(({ data }) => !isDeepStrictEqual(data, first.data))) {
    return unreadable("The reply holds two different objects. Give only your own.");
  }
  const bare = first.source === text.trim();
  // A synthesis may leave out every field, so an error, or braces in a sentence, could otherwise pass for one.
  if (replies.length === 0 && !EMPTY_OBJECT_ALONE.test(text.split(END_OF_REASONING).at(-1)?.trim() ?? "")) {
    return unreadable("The reply has none of the fields that were asked for.");
  }
  return { data: first.data, bare };
}
