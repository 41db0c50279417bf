import { filterDeclarations } from "../../src/projections/filters.js";

/** What each filter takes, by its name in an address. */
const takesOf = new Map(filterDeclarations.map(([name, { as, takes }]) => [as ?? name, takes]));

export const filterNames = [...takesOf.keys()];

export const isWholeTag = (text: string): boolean => /^[^=]+=./.test(text);

/** Keys and values may hold spaces and commas, so a tag ends only where the next `key=` begins. */
export function splitTags(text: string): string[] {
  const words = text.split(/[\s,]+/).filter(Boolean);
  const tags = words.every(isWholeTag) ? words : text.split(/,(?=[^,=]*(?:=|$))/);
  return tags.map((tag) => tag.trim()).filter(Boolean);
}

/** A day is the reader's own, as the times in the rows are. The API would take it for a day in UTC. */
function instantOf(day: string, time: string): string {
  const date = new Date(`${day}T${time}`);
  return Number.isNaN(date.getTime()) ? day : date.toISOString();
}

/** The filters of the page's address, as the API takes them. */
export function apiFilters(query: URLSearchParams): URLSearchParams {
  const filters = new URLSearchParams();
  for (const [name, takes] of takesOf) {
    for (const value of query.getAll(name).map((text) => text.trim())) {
      if (takes === "flag") filters.set(name, String(value !== "false" && value !== "0"));
      else if (takes === "key=value" ? !isWholeTag(value) : value === "") continue;
      else if (takes === "date") filters.append(name, instantOf(value, name === "since" ? "00:00" : "23:59:59.999"));
      else filters.append(name, value);
    }
  }
  return filters;
}
