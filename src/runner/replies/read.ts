import { isDeepStrictEqual } from "node:util";
import { JSONRepairError, jsonrepair } from "jsonrepair";
import type { Data } from "../../domain/vocabulary.js";
import { type Framing, framingOf, withoutWrapping } from "./framing.js";
import { type Span, scanObjects } from "./scan.js";

export type Unreadable = "empty" | "truncated" | "unreadable";

export interface Fault {
  readonly fault: Unreadable;
  readonly reason: string;
}

/** `bare` means that the text was this object, in strict JSON, and nothing else. */
export type Reading = { readonly data: Data; readonly bare: boolean; readonly framing?: Framing } | Fault;

export const EMPTY: Fault = { fault: "empty", reason: "The reply was empty." };
export const TRUNCATED: Fault = { fault: "truncated", reason: "The reply was cut off before its end. Be briefer." };
const unreadable = (reason: string): Fault => ({ fault: "unreadable", reason });

/** The library's time grows faster than its input. */
const LONGEST_LOOSE_JSON = 50_000;
const MOST_REPLIES = 16;

const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|[{}]|-?\d[\d.eE+-]*/gs;

/**
 * `JSON.parse` keeps the last of a repeated key and reads 3.10 as 3.1, and either could choose an answer. So at the top
 * level a repeated key gets a `#n`, and such a number becomes a text.
 */
function parseLosslessly(json: string): Data {
  const data = JSON.parse(json);
  const seen = new Set<string>();
  let depth = 0;
  const renamed = json.replace(TOKENS, (token, colon: string | undefined, at: number) => {
    depth += token === "{" ? 1 : token === "}" ? -1 : 0;
    if (depth > 1) return token;
    if (!colon) return /^[-\d]/.test(token) && String(Number(token)) !== token ? `"${token}"` : token;
    const key = JSON.parse(token.slice(0, -colon.length));
    return seen.size < seen.add(key).size ? token : `${JSON.stringify(`${key}#${at}`)}:`;
  });
  return renamed === json ? data : JSON.parse(renamed);
}

function parse(source: string): Reading {
  try {
    return { data: parseLosslessly(source), bare: true };
  } catch (error) {
    if (source.length > LONGEST_LOOSE_JSON) return unreadable(`The object is not valid JSON: ${error}.`);
  }
  // The library would fill the gap with null, which abstains.
  const gap = /(\w*answer)["']?\s{0,9}:\s{0,99}[,}]/i.exec(
    source.replace(TOKENS, (token, colon) => (colon || token.length === 1 ? token : '""')).replace(/\w{65,}/g, "_"),
  );
  if (gap) return unreadable(`The object is not valid JSON: ${gap[1]} has no value.`);
  try {
    const repaired = jsonrepair(source);
    if (repaired.trimStart().startsWith("{")) return { data: parseLosslessly(repaired), bare: false };
  } catch (error) {
    if (error instanceof JSONRepairError) {
      const near = source.slice(Math.max(0, error.position - 30), error.position + 30).toWellFormed();
      return unreadable(`The object is not valid JSON: ${error.message}, near: ${near}`);
    }
  }
  return unreadable("The object is not valid JSON. Check its quotes and brackets.");
}

const squeezed = (text: string): string => text.replace(/\\+[nrt]?|[\s"']/g, "");

/**
 * Finds the one object that a model gave as its reply. It never completes a reply that was cut off, and never chooses
 * between two. `fields` tell a reply from other JSON, and `packet`, which the model was shown, tells it from a quote.
 */
export function readReply(text: string, fields: readonly string[], packet: object): Reading {
  const field = new RegExp(
    `\\b(?:${fields.map((name) => name.replace(/_|(?=[A-Z])/g, "[ _-]?")).join("|")})["'”]?\\s{0,9}:`,
    "i",
  );
  const scan = scanObjects(text, (part) => field.test(part));
  if (scan === "truncated") return TRUNCATED;
  if (scan === "too-many") return unreadable("The reply holds too many objects.");
  const sourceOf = ({ start, end }: Span): string => text.slice(start, end);
  const speech = text.slice(scan.speechStart);
  if (scan.spans.length === 0)
    return speech.trim() === "" ? EMPTY : unreadable("The reply holds no JSON object. Write one, in braces.");

  const [only] = scan.spans as [Span];
  const alone = withoutWrapping(text.slice(scan.speechStart, only.start) + text.slice(only.end)).trim() === "";
  // A synthesis may leave out every field.
  if (alone && /^\{\s*\}$/.test(sourceOf(only))) return { data: {}, bare: sourceOf(only) === text.trim() };
  const noFields = unreadable(`The reply has none of the fields that were asked for: ${fields.join(", ")}.`);
  const replies = scan.spans.filter((span) => field.test(sourceOf(span)));
  if (replies.length === 0) return noFields;
  if (replies.length > MOST_REPLIES || replies.some(({ tooDeep }) => tooDeep))
    return unreadable("The reply holds too many objects.");

  const shown = alone ? "" : squeezed(JSON.stringify(packet));
  const firstOwn = replies.findIndex((span) => !shown.includes(squeezed(sourceOf(span))));
  const own = firstOwn < 0 ? [] : replies.slice(firstOwn);
  const framings = own.map(({ start, end }) => framingOf(text.slice(scan.speechStart, start), text.slice(end)));
  if (framings.every((framing) => framing === "quoted"))
    return unreadable("The reply only quotes an object, in a sentence or from the material. Give your own, by itself.");

  const readings = own.map((span) => parse(sourceOf(span)));
  const broken = readings.find((reading) => "fault" in reading);
  if (broken) return broken;
  const [first, ...others] = readings as [{ data: Data; bare: boolean }, ...{ data: Data }[]];
  if (others.some(({ data }) => !isDeepStrictEqual(data, first.data)))
    return unreadable("The reply holds two different objects. Give only your own.");
  if (!Object.keys(first.data).some((key) => field.exec(`${key}:`)?.index === 0)) return noFields;
  const bare = first.bare && sourceOf(own[0] as Span) === text.trim();
  return { data: first.data, bare, framing: framings.length > 1 ? "amid" : framings[0] };
}
