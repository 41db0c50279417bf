import { quoted, refuse } from "../domain/errors.js";

/** A list as people type it: in JSON, or with the first of `separators` that it holds between its items. */
export function splitList(text: string, separators: readonly string[]): string[] {
  if (!/^\s*\[.*\]\s*$/s.test(text)) {
    const separator = separators.find((candidate) => text.includes(candidate));
    return (separator ? text.split(separator) : [text]).map((item) => item.trim()).filter(Boolean);
  }
  try {
    const items: unknown[] = JSON.parse(text);
    if (items.every((item) => typeof item !== "object")) return items.map(String);
  } catch {
    // Reported below.
  }
  return refuse("INVALID_INPUT", `${quoted(text)} is not a JSON list of texts. Write it as ["a", "b"].`);
}
