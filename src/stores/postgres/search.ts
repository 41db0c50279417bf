// Words are an array under a GIN index. A tsvector would be simpler, but holds at most 1 MB, and a thread may have more.
import { hash } from "node:crypto";
import type { Query } from "../../projections/query.js";
import { termsOf } from "../../projections/search-terms.js";
import type { Listed, Totals, Window } from "../projections.js";
import type { Database } from "./connection.js";
import { PERIOD } from "./projection-schema.js";

/** An index entry has at most 2,712 bytes. */
const LONGEST_WORD = 500;
const SHORTEST_PREFIX = 3;

const start = (word: string, length: number): string => word.slice(0, length).toWellFormed();
const entryOf = (word: string): string =>
  word.length > LONGEST_WORD ? `${start(word, LONGEST_WORD)}#${hash("sha256", word)}` : word;
/** The index finds the threads with a word that starts alike, and each of those is then checked. */
const prefixEntryOf = (word: string): string => `${start(word, SHORTEST_PREFIX)}*`;

/** A thread's entries in the index, with a space between. */
export function indexedWords(texts: readonly string[]): string {
  const words = termsOf(texts.join(" ").toLowerCase());
  const prefixes = new Set(words.filter(({ length }) => length >= SHORTEST_PREFIX).map(prefixEntryOf));
  return [...words.map(entryOf), ...prefixes].join(" ");
}

/** `range` narrows the rows by their order, and `match` by what they hold. */
function conditionsOf({ threadId, labels, words, since, until, ruleBy }: Query) {
  const values: unknown[] = [];
  // PostgreSQL's text cannot hold U+0000, and no id or label has that or U+FFFD.
  const clean = (text: string): string => text.replaceAll("\0", "\ufffd");
  const bind = (value: string | readonly string[]): string =>
    `$${values.push(typeof value === "string" ? clean(value) : value.map(clean))}`;
  const [range, match] = [["true"], [] as string[]];
  if (threadId !== undefined) range.push(`thread_id = ${bind(threadId)}`);
  if (since !== undefined || until !== undefined) {
    const [from, to] = [bind(since ?? ""), bind(until ?? "~")];
    // Clocks differ, so threads are only roughly in the order of their times.
    const periods = `FROM council_projections.periods WHERE latest >= ${from} AND earliest <= ${to}`;
    range.push(
      `ordinal >= (SELECT min(period) * ${PERIOD} ${periods})`,
      `ordinal < (SELECT (max(period) + 1) * ${PERIOD} ${periods})`,
      `convened_at BETWEEN ${from} AND ${to}`,
    );
  }
  if (ruleBy !== undefined) range.push(`rule_by <= ${bind(ruleBy)}`);
  if (labels.length > 0) match.push(`labels @> ${bind(labels)}`);
  if (words.length > 0)
    match.push(`words @> ${bind(words.map((word) => (word.endsWith("*") ? prefixEntryOf(word) : entryOf(word))))}`);
  for (const word of words.filter((word) => word.endsWith("*")))
    match.push(`EXISTS (SELECT FROM unnest(words) word WHERE word ^@ ${bind(start(word.slice(0, -1), LONGEST_WORD))})`);
  return { range, match, values };
}

const ROWS = "council_projections.thread_rows";
const all = (conditions: readonly string[]): string => conditions.join(" AND ");

export async function list(db: Database, query: Query, window: Window): Promise<Listed[]> {
  const { limit, offset = 0, after, sort, newestFirst, characters = Number.MAX_SAFE_INTEGER } = window;
  const { range, match, values } = conditionsOf(query);
  if (after !== undefined) range.push(`ordinal ${newestFirst ? "<" : ">"} $${values.push(after)}::bigint`);
  if (sort === "closed") range.push("closed_at IS NOT NULL");
  const keys = sort === "closed" ? ["closed_at", "ordinal"] : ["ordinal"];
  const order = `ORDER BY ${keys.map((key) => (newestFirst ? `${key} DESC` : key))}`;
  const page = `${order} LIMIT $${values.push(limit)} OFFSET $${values.push(offset)}`;
  const withinSize = `sum(length(summary)) OVER (${order}) - length(summary) < $${values.push(characters)}::bigint`;
  async function run(rows: string): Promise<Listed[]> {
    const sql = `SELECT ordinal, CASE WHEN ${withinSize} THEN summary ELSE '' END FROM (${rows}) page ${order}`;
    const found = await db.query<[string, string]>(sql, values);
    return found.map(([ordinal, summary]) => ({ ordinal: Number(ordinal), summary }));
  }

  const inRange = `FROM ${ROWS} WHERE ${all(range)}`;
  if (match.length === 0) return run(`SELECT ${keys}, summary ${inRange} ${page}`);
  // The index gives every match, in no order. So common terms are first sought in the next rows, which soon fill a page.
  const nextRows = `SELECT * ${inRange} ${order} LIMIT ${Math.trunc(500 + 4 * (limit + offset))}`;
  const near = await run(`SELECT ${keys}, summary FROM (${nextRows}) next_rows WHERE ${all(match)} ${page}`);
  if (near.length === limit) return near;
  return run(`
    WITH matches AS MATERIALIZED (SELECT ${keys} ${inRange} AND ${all(match)})
    SELECT ${keys}, summary FROM ${ROWS} WHERE ordinal = ANY (ARRAY(SELECT ordinal FROM matches ${page})) ${order}`);
}

export async function totals(db: Database, query: Query): Promise<Totals> {
  const { range, match, values } = conditionsOf(query);
  const sql = `SELECT count(*), coalesce(sum(usd), 0) FROM ${ROWS} WHERE ${all([...range, ...match])}`;
  const [threads, usd] = (await db.query<[string, number]>(sql, values))[0] as [string, number];
  return { threads: Number(threads), usd };
}
