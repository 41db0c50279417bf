import { isDeepStrictEqual } from "node:util";
import type { JsonSchema } from "../../domain/asked.js";
import type { Data } from "../../domain/vocabulary.js";
import { isObject } from "../../research/text-file.js";
import { matchChoice } from "./choice.js";

/**
 * Fields that may be left unknown when they cannot be read. Any other is passed on as it came, for the engine to
 * refuse, because to drop it could lose a vote or an objection.
 */
const SIDE_FIELDS = new Set([
  ...["confidence", "rationale", "assumptions", "risks", "critiques", "target", "changedMind", "residualDissent"],
  ...["suggestions", "evidence", "sources", "challengeClaims", "changeMyMind", "outOfScopeFindings"],
  ...["recommendationChanged", "reason", "majorityRationale", "ranking"],
]);

/** The engine wants these present in a list's item, but takes them empty. */
const MAY_BE_BLANK = new Set(["why", "evidence", "impact", "reason", "response", "rationale"]);

/** Fields that are a position in free text, and so cannot be put together from parts. */
const POSITIONS = new Set(["answer", "revisedAnswer", "decision", "recommendation", "artifact"]);

const UNREADABLE = Symbol("unreadable");

const NONE = /^(none|n\/a)\.?$/i;

const saysNothing = (value: unknown): boolean =>
  typeof value === "object" ? Object.values(value ?? {}).every(saysNothing) : String(value).trim() === "";

function asText(value: unknown): string {
  if (Array.isArray(value)) return value.map(asText).join("\n");
  if (!isObject(value)) return String(value ?? "");
  return Object.entries(value)
    .map(([key, part]) => `${key}: ${asText(part)}`)
    .join("; ");
}

const SHARE = /^(?:~|≈|about |around |roughly )? ?(\d*[.,]?\d+) ?(?:([%％])|(?:\/|out of) ?(\d+))?(?:\.?$| \(\D)/i;

/** 0.85, "~0.85", "85%", 85 and "1/5". A bare number from 2 to 10 could be on either scale. */
function asShare(value: unknown): number | typeof UNREADABLE {
  const [, digits, percent, outOf] = SHARE.exec(String(value).trim().slice(0, 40)) ?? [];
  const number = Number(digits?.replace(",", "."));
  const share = number / (outOf ? Number(outOf) : percent || number > 10 ? 100 : 1);
  return share <= 1 ? Number(share.toPrecision(12)) : UNREADABLE;
}

function asBoolean(value: unknown): boolean | typeof UNREADABLE {
  const word = matchChoice(String(value), ["true", "yes", "false", "no"]);
  return word === undefined ? UNREADABLE : word === "true" || word === "yes";
}

function asChoice(value: unknown, choices: readonly string[]): string | typeof UNREADABLE {
  const asWord = typeof value === "boolean" ? matchChoice(value ? "yes" : "no", choices) : undefined;
  return matchChoice(String(value), choices) ?? asWord ?? UNREADABLE;
}

const spelling = (key: string): string =>
  key
    .replace(/#\d+$|[ _-]/g, "")
    .toLowerCase()
    .replace(/e?s$/, "");

/** `whole` demands every field that the engine needs, so that a faulty item of a side field can be left out. */
function readObject(
  value: Data,
  properties: Readonly<Record<string, JsonSchema>>,
  whole: boolean,
): Data | typeof UNREADABLE {
  const names = new Map(Object.keys(properties).map((name) => [spelling(name), name]));
  // An object with a label is a peer's turn, copied from the material.
  if (names.has("revisedanswer") && !("label" in value) && !("revisedAnswer" in value))
    names.set("answer", "revisedAnswer");
  const fields = new Map<string, unknown>();
  for (const [name, keys] of Map.groupBy(Object.keys(value), (key) => names.get(spelling(key)) ?? key)) {
    const parts = keys.map((key) => value[key]);
    const schema = Object.hasOwn(properties, name) ? properties[name] : undefined;
    const [first, ...repeats] = schema ? parts.map((part) => read(part, schema, name)) : parts;
    const plain = first !== UNREADABLE && repeats.every((repeat) => isDeepStrictEqual(repeat, first));
    if (plain) fields.set(name, first);
    // Left out, an earlier confidence would carry over.
    else if (name === "confidence") fields.set(name, null);
    else if (SIDE_FIELDS.has(name) || MAY_BE_BLANK.has(name)) continue;
    else if (whole) return UNREADABLE;
    else fields.set(name, repeats.length > 0 ? parts : parts[0]);
  }
  return Object.fromEntries(fields);
}

function readItem(value: unknown, { properties = {} }: JsonSchema, name: string): Data | typeof UNREADABLE {
  const [first = ""] = Object.keys(properties);
  const side = SIDE_FIELDS.has(name);
  // A list's item or an advisor's confidence may come as its first field alone. A critique may stay a text.
  const item = readObject(isObject(value) ? value : { [first]: value }, properties, side);
  if (item === UNREADABLE) return item;
  const blanks: Record<string, string> = {};
  for (const [field, { type, minLength }] of Object.entries(properties)) {
    if (side && minLength && saysNothing(item[field] ?? null)) return UNREADABLE;
    if (item[field] != null || name === "critiques") continue;
    if (MAY_BE_BLANK.has(field) && type === "string") blanks[field] = "";
    else if (side && type !== "array") return UNREADABLE;
  }
  return { ...item, ...blanks };
}

function read(value: unknown, field: JsonSchema, name: string): unknown {
  const schema = field.anyOf?.[0] ?? field;
  if (value === null) return null;
  if (schema.type === "array") {
    const listed = name === "ranking" && typeof value === "string" ? value.split(/[,>\n]/) : [value].flat();
    const items = listed.filter((item) => !saysNothing(item) && !(item === value && NONE.test(asText(item))));
    const readings = items.map((item) =>
      name === "critiques" && typeof item === "string" ? item : read(item, schema.items ?? {}, name),
    );
    // A review with no known target is asked for again, unless it has no finding to lose.
    if (name === "reviews") return readings.filter((review) => !saysNothing(review));
    if (!SIDE_FIELDS.has(name))
      return readings.map((reading, index) => (reading === UNREADABLE ? items[index] : reading));
    const most = name === "challengeClaims" ? (schema.maxItems as number) : undefined;
    return [...new Set(readings)].filter((reading) => reading !== UNREADABLE).slice(0, most);
  }
  const single = Array.isArray(value) && value.length === 1 && value[0] !== null ? value[0] : value;
  if (schema.type === "object") return readItem(single, schema, name);
  const isText = schema.type === "string" && !schema.enum;
  if (typeof single === "object") return isText && !POSITIONS.has(name) ? asText(single) : UNREADABLE;
  if (schema.enum) {
    const choices = schema.enum as string[];
    const label =
      !POSITIONS.has(name) && matchChoice(String(single).replace(/^\s?(member|peer|response) /i, ""), choices);
    return label || asChoice(single, choices);
  }
  if (schema.type === "boolean") return asBoolean(single);
  if (schema.type === "number") return asShare(single);
  if (name === "residualDissent" && single === false) return null;
  if (!isText) return value;
  const isWords = typeof single === "string" || POSITIONS.has(name) || name === "residualDissent";
  return isWords || (typeof single === "number" && !MAY_BE_BLANK.has(name)) ? String(single) : UNREADABLE;
}

/** Puts each field of a reply into the form that its task asks for, where its meaning is plain. */
export const readFields = (reply: Data, { properties = {} }: JsonSchema): Data =>
  readObject(reply, properties, false) as Data;
