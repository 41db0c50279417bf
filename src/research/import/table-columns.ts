import { listed, quoted, refuse } from "../../domain/errors.js";
import { tagKeyFor } from "../../projections/names.js";
import { columnKey } from "../table-file.js";
import type { ImportOptions } from "./options.js";

export const fields = [
  "thread",
  "member",
  "answer",
  "round",
  "confidence",
  "rationale",
  "question",
  "truth",
  "item",
  "model",
  "input_tokens",
  "output_tokens",
  "thinking_tokens",
  "cache_read_input_tokens",
  "cache_creation_input_tokens",
] as const;

export type Field = (typeof fields)[number];

/** Where a table's fields are, by `columnKey`. */
export interface Columns {
  /** Several columns may make up a thread's name. */
  readonly thread: readonly string[];
  readonly of: Readonly<Record<Field, string>>;
  /** Each tag's key, and its column. */
  readonly tags: ReadonlyMap<string, string>;
  /** Those that a table must have: the three of every table, and any that the user named. */
  readonly required: readonly string[];
}

export function columnsFor({ map = {}, tags = [] }: ImportOptions): Columns {
  const of = Object.fromEntries(fields.map((field): [Field, string] => [field, field])) as Record<Field, string>;
  const mapped = Object.entries(map).map(([name, column]) => {
    const field =
      fields.find((known) => known === columnKey(name)) ??
      refuse("INVALID_USAGE", `There is no field ${quoted(name)} to map. Choose from ${listed(fields)}.`, "map");
    of[field] = columnKey(column);
    return field;
  });
  const thread = of.thread.split("+").map((part) => columnKey(part.replace(/^_|_$/g, "")));
  const tagged = new Map(tags.map((name) => [tagKeyFor(name), columnKey(name)]));
  const named = mapped.filter((field) => field !== "thread").map((field) => of[field]);
  const required = [...new Set([...thread, of.member, of.answer, ...named, ...tagged.values()])];
  if (required.includes("")) refuse("INVALID_USAGE", "A column's name is empty. Check the tags and the map.");
  for (const [key, column] of tagged) if (column === of.item && columnKey(key) === "item") tagged.delete(key);
  return { thread, of, tags: new Map([["item", of.item], ...tagged]), required };
}
