import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { counted } from "../../src/projections/blocks.js";
import { gist } from "../../src/projections/visible.js";
import { useNow } from "../clock.js";
import { useKeys } from "../keys.js";
import type { Loaded } from "../loading.js";
import { Alert } from "../parts.js";
import { useListPlace } from "../place.js";
import { type Changes, hrefOf, linkTo } from "../route.js";
import { Filters } from "./filters.js";
import { type Page, QUEUE, usePage } from "./pages.js";
import { apiFilters } from "./query.js";
import { ThreadRow } from "./thread-row.js";

const QUEUE_ROWS = 10;
const ROWS = 40;

function Group(props: {
  title: string;
  order: string;
  page: Loaded<Page>;
  turn(number: number): void;
  children?: ComponentChildren;
}): VNode | null {
  const now = useNow();
  if (!props.page.value?.total) return null;
  const { threads, total, number, pages } = props.page.value;
  const turn = (to: number) => (event: Event) => {
    if (to < 1 || to > pages) return;
    props.turn(to);
    const group = (event.target as Element).closest("section") as Element;
    if (group.getBoundingClientRect().top < 0) group.scrollIntoView();
  };
  return (
    <section class="group" aria-label={props.title} aria-busy={props.page.stale}>
      <header>
        <h2>{props.title}</h2>
        <span class="muted">
          {counted(total, "thread")}, {props.order}
        </span>
      </header>
      <ul class="card rows">
        {threads.map((thread) => (
          <ThreadRow key={thread.threadId} thread={thread} now={now} />
        ))}
      </ul>
      {pages > 1 && (
        <div class="pager">
          {props.children}
          <span class="muted">
            Page {number} of {pages}
          </span>
          <button type="button" aria-disabled={number === 1} onClick={turn(number - 1)}>
            Previous
          </button>
          <button type="button" aria-disabled={number === pages} onClick={turn(number + 1)}>
            Next
          </button>
        </div>
      )}
    </section>
  );
}

/** A thread joins the queue at its end, which may be on another page. */
function LastToJoin({ filters }: { filters: URLSearchParams }): VNode | null {
  const last = usePage(`${filters}&awaiting=true&sort=closed&order=newest`, 1).value?.threads[0];
  return last ? (
    <p class="latest muted">
      Last to join: <a href={linkTo(last.threadId)}>{gist(last.question ?? last.threadId, 80)}</a>
    </p>
  ) : null;
}

function focusRow(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>("a.row")];
  rows[Math.max(0, rows.indexOf(document.activeElement as HTMLElement) + step)]?.focus();
}

const pageIn = (query: URLSearchParams, name: string): number =>
  Number(/^[1-9]\d{0,6}$/.exec(query.get(name) ?? "") ?? 1);

export function ThreadList({ query, change }: { query: URLSearchParams; change(changes: Changes): void }): VNode {
  const filters = apiFilters(query);
  const filtered = filters.size > 0;
  const awaiting = filters.get("awaiting");
  filters.delete("awaiting");
  const queueQuery = awaiting === "false" ? undefined : `${filters}&${QUEUE}`;
  const othersQuery = awaiting === "true" ? undefined : `${filters}&awaiting=false&order=newest`;
  const queue = usePage(queueQuery, othersQuery ? QUEUE_ROWS : ROWS, pageIn(query, "queue"));
  const others = usePage(othersQuery, ROWS, pageIn(query, "page"));
  const [waiting, error] = [queue.value?.total ?? 0, queue.error ?? others.error];
  const loaded = [queueQuery && queue, othersQuery && others].every((page) => !page || page.value || page.error);
  useListPlace(hrefOf({ threadId: undefined, query }), loaded);
  useKeys({ j: () => focusRow(1), k: () => focusRow(-1) });
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ""}Threads · Council Ledger`;
  }, [waiting]);

  return (
    <>
      <h1>Threads</h1>
      <Filters query={query} change={change} />
      <Alert message={error} />
      <div class="results" tabIndex={-1}>
        {loaded ? (
          <>
            <Group
              title="Awaiting a ruling"
              order="longest wait first"
              page={queue}
              turn={(to) => change({ queue: to })}
            >
              <LastToJoin filters={filters} />
            </Group>
            <Group
              title={waiting > 0 ? "All others" : "Councils"}
              order="newest first"
              page={others}
              turn={(page) => change({ page })}
            />
          </>
        ) : (
          <p class="muted loading">Loading… A large ledger is indexed on first use, which takes a while.</p>
        )}
        {loaded && !error && waiting === 0 && !others.value?.total && (
          <p class="card empty">
            {awaiting === "true" && filters.size === 0 ? (
              "No thread awaits a ruling."
            ) : filtered ? (
              "No thread fits these filters."
            ) : (
              <>
                No council has sat yet. Run <code>council demo</code>, and its threads will appear here.
              </>
            )}
          </p>
        )}
      </div>
    </>
  );
}
