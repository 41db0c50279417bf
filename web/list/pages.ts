import type { Summary } from "../../src/projections/summary.js";
import { get } from "../api.js";
import { type Loaded, useLoaded } from "../loading.js";

export interface Page {
  readonly threads: readonly Summary[];
  readonly total: number;
  /** From 1. */
  readonly number: number;
  readonly pages: number;
}

/** Those that have waited longest come first. */
export const QUEUE = "awaiting=true&sort=closed&order=oldest";

/** A page past the end, as rulings leave behind in the queue, gives the last page instead. */
async function loadPage(query: string, size: number, number: number, signal: AbortSignal): Promise<Page> {
  const threads: Summary[] = [];
  const first = (number - 1) * size;
  for (;;) {
    const path = `threads?${query}&total=true&limit=${size - threads.length}&offset=${first + threads.length}`;
    const { threads: more, total } = await get<Page>(path, signal);
    const pages = Math.max(1, Math.ceil(total / size));
    if (number > pages) return loadPage(query, size, pages, signal);
    threads.push(...more);
    // The server ends an answer early when its rows are very large.
    if (more.length === 0 || threads.length >= Math.min(size, total - first)) return { threads, total, number, pages };
  }
}

export const usePage = (query: string | undefined, size: number, number = 1): Loaded<Page> =>
  useLoaded(query && `${query} ${size} ${number}`, (signal) => loadPage(query as string, size, number, signal));
