/** Writes one string as JSON, with its quotation marks. */
export type Quote = (text: string) => string;

/**
 * Escapes a text that has no control characters, such as JSON without line breaks. `replaceAll` would give a chain of
 * pieces, which is walked again at every use.
 */
export const withMarksEscaped = (text: string): string => text.split("\\").join("\\\\").split('"').join('\\"');

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for
const RARE_CONTROLS = /[\0-\t\v-\x1f]/;

/** What `JSON.stringify` gives. On prose, these native searches are three times as fast. */
export const jsonString: Quote = (text) =>
  text.length < 100 || RARE_CONTROLS.test(text) || !text.isWellFormed()
    ? JSON.stringify(text)
    : `"${withMarksEscaped(text).replaceAll("\n", "\\n")}"`;

/**
 * Plain data as `JSON.stringify` lays it out, with each string written by `quote`, which may remember long ones.
 * With a `lineBreak` it is indented by one space a level.
 */
export function jsonText(value: unknown, quote: Quote, lineBreak = ""): string {
  if (typeof value === "string") return quote(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  const inner = lineBreak && `${lineBreak} `;
  let items = "";
  if (Array.isArray(value)) {
    for (const item of value) items += `${items && ","}${inner}${jsonText(item, quote, inner)}`;
    return `[${items}${items && lineBreak}]`;
  }
  for (const name of Object.keys(value)) {
    const field = (value as Record<string, unknown>)[name];
    if (field === undefined) continue;
    items += `${items && ","}${inner}${quote(name)}${lineBreak ? ": " : ":"}${jsonText(field, quote, inner)}`;
  }
  return `{${items}${items && lineBreak}}`;
}
