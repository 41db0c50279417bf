import { z } from "zod";
import { checked } from "../domain/check.js";
import { quoted, refuse } from "../domain/errors.js";
import { threadId } from "../domain/fields.js";
import { gateActions, riskTiers, statuses } from "../domain/vocabulary.js";
import type { Filter, Paging } from "../stores/views/list.js";

const DEFAULT_LIMIT = 50;
const MAX_WAIT_SECONDS = 3600;

const wholeNumber = z.string().regex(/^\d{1,15}$/, "must be a whole number");

export const noQuery = z.strictObject({});

export const momentQuery = z.strictObject({
  at: wholeNumber.optional().describe("As it was after the command that wrote the event with this seq."),
});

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

export const listQuery = z.strictObject({
  status: z.enum(statuses).optional(),
  gate: z.enum(gateActions).optional(),
  member: z.string().optional().describe("A member's id or model."),
  tag: z.array(z.string().regex(/^[^=]+=.+$/, "must be KEY=VALUE")).optional(),
  run: z.string().optional().describe("The planner's runId."),
  tier: z.enum(riskTiers).optional(),
  since: z.string().optional().describe("Convened on or after this day or time (UTC)."),
  until: z.string().optional().describe("Convened on or before this day or time (UTC)."),
  awaiting: z.enum(["true", "false", "1", "0", ""]).optional().describe("Whether it awaits a ruling. Bare means true."),
  search: z.string().optional().describe("Words that appear in the thread."),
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
  const { tag, run, tier, awaiting, order, limit, cursor, ...same } = query;
  const awaits = awaiting === undefined ? undefined : awaiting !== "false" && awaiting !== "0";
  return [
    { ...same, tags: tag && tagsOf(tag), runId: run, riskTier: tier, awaiting: awaits },
    { limit: numberOf(limit) ?? DEFAULT_LIMIT, newestFirst: order === "newest", after: numberOf(cursor) },
  ];
}
