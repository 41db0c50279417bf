import { quoted, refuse } from "../domain/errors.js";
import { clearances, gateActions, riskTiers, statuses } from "../domain/vocabulary.js";

export interface FilterDeclaration {
  /** Its name as an option or a query parameter, where that differs from the library's. */
  readonly as?: string;
  readonly takes: readonly string[] | "flag" | "name" | "date" | "text" | "key=value";
  /** Completes "only threads …". */
  readonly about: string;
}

/** The list's filters. The command line, HTTP and the library all take theirs from here. */
export const filters = {
  status: { takes: statuses, about: "with this status" },
  gate: { takes: gateActions, about: "with this gate action" },
  clearance: { takes: clearances, about: "with this clearance" },
  member: { takes: "name", about: "that seat this member or model" },
  tags: { as: "tag", takes: "key=value", about: "with this tag (repeatable)" },
  runId: { as: "run", takes: "name", about: "of this planner's run" },
  convenedBy: { takes: "name", about: "convened with the token of this name" },
  riskTier: { as: "tier", takes: riskTiers, about: "of this risk tier" },
  parent: { takes: "name", about: "that are forks or follow-ups of this thread" },
  since: { takes: "date", about: "convened on or after this day or time (UTC)" },
  until: { takes: "date", about: "convened on or before this day or time (UTC)" },
  awaiting: { takes: "flag", about: "that await a ruling" },
  ruleBy: { takes: "date", about: "that await a ruling which is due by this day or time (UTC)" },
  unresolved: { takes: "flag", about: "that reached the gate and have no outcome yet" },
  search: { takes: "text", about: "in which these words appear" },
} as const satisfies Record<string, FilterDeclaration>;

type Value<Takes> = Takes extends readonly (infer Choice)[]
  ? Choice
  : Takes extends "flag"
    ? boolean
    : Takes extends "key=value"
      ? Readonly<Record<string, string>>
      : string;

export type Filter = { readonly threadId?: string | undefined } & {
  readonly [Name in keyof typeof filters]?: Value<(typeof filters)[Name]["takes"]> | undefined;
};

export const filterDeclarations = Object.entries(filters) as [keyof typeof filters, FilterDeclaration][];

const MOST_SEARCHED = 2000;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

/** A day alone stands for the whole of that day, and a time with no zone is in UTC, as the ledger's are. */
function exactTime(text: string, name: string): string {
  const [, day, time = name === "since" ? "00:00" : "23:59:59.999", zone = "Z"] = ISO_TIME.exec(text) ?? [];
  const date = new Date(`${day}T${time}${zone}`);
  // Date would take 30 February for a day in March.
  if (!Number.isNaN(date.getTime()) && new Date(`${day}T00:00Z`).toISOString().startsWith(`${day}`))
    return date.toISOString();
  const advice = "Write a date as 2027-01-31, or a time as 2027-01-31T09:00Z.";
  return refuse("INVALID_USAGE", `${name} is ${quoted(text)}. ${advice}`, name);
}

/** The filter with exact times. A misspelt name or value is refused, because to ignore it would answer another question. */
export function checkedFilter({ threadId, ...given }: Filter): Filter {
  const exact: Record<string, unknown> = { threadId };
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(filters, name)) {
      const known = ["threadId", ...Object.keys(filters)].join(", ");
      refuse("INVALID_USAGE", `There is no filter ${quoted(name)}. The filters are ${known}.`, name);
    }
    const { takes }: FilterDeclaration = filters[name as keyof typeof filters];
    const type = takes === "flag" ? "boolean" : takes === "key=value" ? "object" : "string";
    if (typeof value !== type || value === null) refuse("INVALID_USAGE", `${name} must be of type ${type}.`, name);
    if (typeof takes !== "string" && !takes.includes(value as string))
      refuse("INVALID_USAGE", `${name} is ${quoted(String(value))}. Choose ${takes.join(", ")}.`, name);
    if (takes === "text" && String(value).length > MOST_SEARCHED)
      refuse("INVALID_USAGE", `A search has at most ${MOST_SEARCHED} characters. Keep the rarest words.`, name);
    exact[name] = takes === "date" ? exactTime(String(value), name) : value;
  }
  return exact;
}
