import { z } from "zod";
import { checked } from "../domain/check.js";
import { quoted, refuse } from "../domain/errors.js";
import { identifier, threadId } from "../domain/fields.js";
import type { Paging } from "../handlers/queries/list.js";
import { type Filter, type FilterDeclaration, filterDeclarations } from "../projections/filters.js";

const DEFAULT_LIMIT = 50;
const MAX_WAIT_SECONDS = 3600;

const wholeNumber = z.string().regex(/^\d{1,15}$/, "must be a whole number");

export const noQuery = z.strictObject({});

const momentQuery = z.strictObject({
  at: wholeNumber.optional().describe("As it was after the command that wrote the event with this seq."),
});

export const tasksQuery = momentQuery.extend({ actor: identifier.optional().describe("Only this actor's task.") });

export const recordQuery = momentQuery.extend({
  wait: z
    .string()
    .refine(
      (text) => /^\d+(\.\d+)?$/.test(text) && Number(text) <= MAX_WAIT_SECONDS,
      `must be from 0 to ${MAX_WAIT_SECONDS} seconds`,
    )
    .optional()
    .describe("Answer as soon as the clearance is no longer pending, or else after this many seconds."),
});

export const headQuery = z.strictObject({ thread: threadId.optional() });

export const streamQuery = z.strictObject({
  thread: threadId.optional().describe("Only this thread's events."),
  after: z.string().optional().describe("An event's id in this stream, or 0 for the whole log. Last-Event-ID wins."),
  drafts: z
    .enum(["true", "false"])
    .optional()
    .describe("With thread: also what its members are writing, which is not recorded."),
});

const flag = z.enum(["true", "false", "1", "0", ""]);
const isSet = (value: string | undefined): boolean => value !== undefined && value !== "false" && value !== "0";

function parameterFor({ takes, about }: FilterDeclaration): z.ZodType {
  const pairs = z.array(z.string().regex(/^[^=]+=.+$/, "must be KEY=VALUE"));
  const schema =
    typeof takes !== "string" ? z.enum(takes) : takes === "flag" ? flag : takes === "key=value" ? pairs : z.string();
  return schema.optional().describe(`Only threads ${about}.`);
}

export const listQuery = z.strictObject({
  ...Object.fromEntries(filterDeclarations.map(([name, filter]) => [filter.as ?? name, parameterFor(filter)])),
  sort: z.enum(["convened", "closed"]).optional().describe("By when. closed leaves open threads out."),
  offset: wholeNumber.optional().describe("Pass over this many threads."),
  total: flag.optional().describe("Also count all the threads that fit."),
  order: z.enum(["oldest", "newest"]).optional().describe("Which come first. The default is oldest."),
  limit: z
    .string()
    .regex(/^([1-9]\d{0,2}|1000)$/, "must be from 1 to 1000")
    .optional()
    .describe(`Threads a page. The default is ${DEFAULT_LIMIT}.`),
  cursor: wholeNumber.optional().describe("The cursor of the page before."),
});

/** A misspelt or repeated filter is refused, because to ignore it would answer another question. */
export function readQuery<Schema extends z.ZodObject>(
  schema: Schema,
  given: Record<string, string[]>,
): z.input<Schema> {
  const entries = Object.entries(given).map(([name, values]) => {
    if (!Object.hasOwn(schema.shape, name)) {
      const known = Object.keys(schema.shape).join(", ") || "none";
      refuse("INVALID_USAGE", `There is no parameter ${quoted(name)}. This route takes: ${known}.`);
    }
    if (name === "tag") return [name, values];
    if (values.length > 1) refuse("INVALID_USAGE", `${name} is given twice. Give it once.`, name);
    return [name, values[0]];
  });
  return checked(schema, Object.fromEntries(entries), "", "INVALID_USAGE");
}

export const numberOf = (text: string | undefined): number | undefined => (text === undefined ? text : Number(text));

function tagsOf(pairs: readonly string[]): Record<string, string> {
  const tags = new Map<string, string>();
  for (const pair of new Set(pairs)) {
    const key = pair.slice(0, pair.indexOf("="));
    if (tags.has(key)) refuse("INVALID_USAGE", `A thread has one value for ${quoted(key)}. Give one.`, "tag");
    tags.set(key, pair.slice(key.length + 1));
  }
  return Object.fromEntries(tags);
}

export function listRequest(query: z.input<typeof listQuery>): [Filter, Paging] {
  const filter = filterDeclarations.map(([name, { as = name, takes }]) => {
    const value = (query as Record<string, string & string[]>)[as];
    if (value === undefined) return [name, value];
    return [name, takes === "flag" ? isSet(value) : takes === "key=value" ? tagsOf(value) : value];
  });
  const { sort, order, limit, cursor, offset, total } = query;
  const window = { limit: numberOf(limit) ?? DEFAULT_LIMIT, after: numberOf(cursor), offset: numberOf(offset) };
  return [Object.fromEntries(filter), { ...window, sort, newestFirst: order === "newest", total: isSet(total) }];
}
