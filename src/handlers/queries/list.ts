import { quoted, refuse } from "../../domain/errors.js";
import type { Summary } from "../../projections/summary.js";
import { type Filter, listPage, type Page, type Paging } from "../../stores/views/list.js";
import { queryViews } from "../follow.js";
import type { OnProgress, Storage } from "../storage.js";

const FILTERS = "threadId status gate member tags runId riskTier since until awaiting search".split(" ");
const MOST_SEARCHED = 2000;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

/** A day alone stands for the whole of that day, and a time with no zone is in UTC, as the ledger's are. */
function bound(text: string | undefined, name: "since" | "until"): string | undefined {
  if (text === undefined) return undefined;
  const [, day, time = name === "since" ? "00:00" : "23:59:59.999", zone = "Z"] = ISO_TIME.exec(text) ?? [];
  const date = new Date(`${day}T${time}${zone}`);
  // Date would take 30 February for a day in March.
  if (Number.isNaN(date.getTime()) || !new Date(`${day}T00:00Z`).toISOString().startsWith(`${day}`)) {
    refuse(
      "INVALID_USAGE",
      `${name} is ${quoted(text)}. Write a date as 2027-01-31, or a time as 2027-01-31T09:00Z.`,
      name,
    );
  }
  return date.toISOString();
}

export async function readPage(
  storage: Storage,
  filter: Filter,
  paging: Paging,
  onProgress?: OnProgress,
): Promise<Page> {
  for (const [name, value] of Object.entries(filter))
    if (value !== undefined && !FILTERS.includes(name))
      refuse("INVALID_USAGE", `There is no filter ${quoted(name)}. The filters are ${FILTERS.join(", ")}.`, name);
  if ((filter.search?.length ?? 0) > MOST_SEARCHED)
    refuse("INVALID_USAGE", `A search has at most ${MOST_SEARCHED} characters. Keep the rarest words.`, "search");
  const exact = { ...filter, since: bound(filter.since, "since"), until: bound(filter.until, "until") };
  return queryViews(storage, (db) => listPage(db, exact, paging), onProgress);
}

/** Every thread that fits, oldest first, a page at a time. */
export async function* listThreads(
  storage: Storage,
  filter: Filter,
  onProgress?: OnProgress,
): AsyncGenerator<Summary[]> {
  let after: number | undefined;
  do {
    const page = await readPage(storage, filter, { limit: 1000, after }, onProgress);
    yield page.threads;
    after = page.cursor;
  } while (after !== undefined);
}
