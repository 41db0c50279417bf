import { checkedFilter, type Filter } from "../../projections/filters.js";
import { queryOf } from "../../projections/query.js";
import type { Summary } from "../../projections/summary.js";
import type { Projections, Totals, Window } from "../../stores/projections.js";
import { queryProjections } from "../projections.js";
import type { OnProgress, Storage } from "../storage.js";

export interface Paging extends Pick<Window, "limit" | "sort" | "newestFirst" | "offset"> {
  /** The `cursor` of the page before. */
  readonly after?: number | undefined;
  /** Also count all the threads that fit. */
  readonly total?: boolean | undefined;
}

export interface Page {
  readonly threads: Summary[];
  /** Absent on the last page. */
  readonly cursor: number | undefined;
  readonly total?: number;
}

/** A page of long summaries ends early. */
const PAGE_CHARACTERS = 4_000_000;

export async function readPage(
  storage: Storage,
  filter: Filter,
  paging: Paging,
  onProgress?: OnProgress,
): Promise<Page> {
  const query = queryOf(checkedFilter(filter));
  const { limit, sort, newestFirst, after, offset = 0 } = paging;
  // Only the order of convening has a key to go on from. In the other, a cursor counts the threads passed.
  const start = sort === "closed" ? { offset: offset + (after ?? 0) } : { after, offset };
  async function page(projections: Projections): Promise<Page> {
    const window = { limit: limit + 1, sort, newestFirst, characters: PAGE_CHARACTERS, ...start };
    const found = await projections.list(query, window);
    let room = PAGE_CHARACTERS;
    const shown = found.slice(0, limit).filter(({ summary }) => {
      room -= summary.length;
      return room + summary.length > 0;
    });
    const cursor = sort === "closed" ? start.offset + shown.length : shown.at(-1)?.ordinal;
    return {
      threads: shown.map(({ summary }) => JSON.parse(summary)),
      cursor: found.length > shown.length ? cursor : undefined,
      ...(paging.total && { total: (await projections.totals(query)).threads }),
    };
  }
  return queryProjections(storage, page, onProgress);
}

export async function readTotals(storage: Storage, filter: Filter): Promise<Totals> {
  const query = queryOf(checkedFilter(filter));
  return queryProjections(storage, (projections) => projections.totals(query));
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

/** `count` of the threads that fit, each as likely as any other, oldest first. */
export async function sampleThreads(
  storage: Storage,
  filter: Filter,
  count: number,
  onProgress?: OnProgress,
): Promise<Summary[]> {
  const reservoir: [place: number, thread: Summary][] = [];
  let seen = 0;
  for await (const threads of listThreads(storage, filter, onProgress)) {
    for (const thread of threads) {
      const slot = seen < count ? seen : Math.floor(Math.random() * (seen + 1));
      if (slot < count) reservoir[slot] = [seen, thread];
      seen++;
    }
  }
  return reservoir.sort(([a], [b]) => a - b).map(([, thread]) => thread);
}
