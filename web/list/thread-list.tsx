import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Summary } from "../../src/projections/summary.js";
import { get } from "../api.js";
import { useKeys } from "../keys.js";
import { type Loaded, useLoaded } from "../loading.js";
import { Alert } from "../parts.js";
import type { Changes } from "../route.js";
import { apiFilters, Filters } from "./filters.js";
import { ThreadRow } from "./thread-row.js";

interface Page {
  readonly threads: Summary[];
  readonly cursor: string | null;
}

interface Paged extends Loaded<Page> {
  readonly newer: (() => void) | undefined;
  readonly older: (() => void) | undefined;
}

/** One page at a time, so that keeping it live costs the same however far back the reader goes. */
function usePaged(filters: URLSearchParams, awaiting: boolean, limit: number, version: number): Paged {
  const first = `threads?${filters}&awaiting=${awaiting}&order=newest&limit=${limit}`;
  const [trail, setTrail] = useState({ first, cursors: [] as string[] });
  const cursors = trail.first === first ? trail.cursors : [];
  const path = cursors.length > 0 ? `${first}&cursor=${cursors.at(-1)}` : first;
  const page = useLoaded(path, version, (signal) => get<Page>(path, signal));
  const next = page.value?.cursor;
  const turn = (to: string[]) => (): void => void (page.stale || setTrail({ first, cursors: to }));
  return {
    ...page,
    newer: cursors.length > 0 ? turn(cursors.slice(0, -1)) : undefined,
    older: next ? turn([...cursors, next]) : undefined,
  };
}

const isEmpty = ({ value, newer }: Paged): boolean => value?.threads.length === 0 && !newer;

function Group({ title, page }: { title: string; page: Paged }): VNode | null {
  if (!page.value || isEmpty(page)) return null;
  const turn = (go: (() => void) | undefined) => (event: Event) => {
    go?.();
    const group = (event.target as Element).closest("section") as Element;
    if (group.getBoundingClientRect().top < 0) group.scrollIntoView();
  };
  return (
    <section class="group" aria-label={title} aria-busy={page.stale}>
      <h2>{title}</h2>
      <ul class="card rows">
        {page.value.threads.map((thread) => (
          <ThreadRow key={thread.threadId} thread={thread} />
        ))}
      </ul>
      {(page.newer || page.older) && (
        <div class="pager">
          <button type="button" disabled={!page.newer} onClick={turn(page.newer)}>
            Newer
          </button>
          <button type="button" disabled={!page.older} onClick={turn(page.older)}>
            Older
          </button>
        </div>
      )}
    </section>
  );
}

function focusRow(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>("a.row")];
  rows[Math.max(0, rows.indexOf(document.activeElement as HTMLElement) + step)]?.focus();
}

export function ThreadList(props: { query: URLSearchParams; change(changes: Changes): void; version: number }): VNode {
  const filters = apiFilters(props.query);
  const awaiting = usePaged(filters, true, 6, props.version);
  const others = usePaged(filters, false, 40, props.version);
  useKeys({ j: () => focusRow(1), k: () => focusRow(-1) });
  useEffect(() => {
    document.title = "Threads · Council Ledger";
  }, []);

  return (
    <>
      <h1>Threads</h1>
      <Filters query={props.query} change={props.change} />
      <Alert message={awaiting.error ?? others.error} />
      {!awaiting.value && !awaiting.error && (
        <p class="muted loading">Loading… A large ledger is indexed on first use, which takes a while.</p>
      )}
      <Group title="Awaiting a ruling" page={awaiting} />
      {awaiting.value && (
        <Group title={isEmpty(awaiting) ? "Newest first" : "All others, newest first"} page={others} />
      )}
      {isEmpty(awaiting) && isEmpty(others) && (
        <p class="card empty">
          {filters.size > 0 ? (
            "No thread fits these filters."
          ) : (
            <>
              No council has sat yet. Run <code>council demo</code>, and its threads will appear here.
            </>
          )}
        </p>
      )}
    </>
  );
}
