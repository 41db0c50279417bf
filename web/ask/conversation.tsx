import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { ThreadView } from "../../src/http/thread-view.js";
import { recordOf } from "../../src/projections/record.js";
import { gist } from "../../src/projections/visible.js";
import { get, threadPath } from "../api.js";
import { usePage } from "../list/pages.js";
import { useLoaded } from "../loading.js";
import { Alert } from "../parts.js";
import type { RecordOf } from "../protocols/view.js";
import { linkTo } from "../route.js";
import { Plain } from "../text/plain.js";
import { Badge } from "../thread/evidence.js";

const MOST_EARLIER = 30;
const MOST_BRANCHES = 10;

type Panel = RecordOf<"panel">;

interface Exchange {
  readonly threadId: string;
  readonly check: ThreadView["check"];
  /** Absent where it does not verify. */
  readonly record: Panel | undefined;
}

/** Oldest first. */
async function loadEarlier(last: string, signal: AbortSignal): Promise<Exchange[]> {
  const exchanges: Exchange[] = [];
  for (let threadId: string | null | undefined = last; threadId && exchanges.length < MOST_EARLIER;) {
    const { events, check } = await get<ThreadView>(`${threadPath(threadId)}/view`, signal);
    exchanges.unshift({ threadId, check, record: check.ok ? (recordOf(events) as Panel) : undefined });
    threadId = exchanges[0]?.record?.follows;
  }
  return exchanges;
}

/** The questions and answers that a follow-up carries on. Each is a thread with a check of its own. */
export function Earlier({ follows, answerOf }: { follows: string; answerOf(record: Panel): ComponentChildren }): VNode {
  const { value: exchanges = [], error } = useLoaded(follows, (signal) => loadEarlier(follows, signal));
  useLayoutEffect(() => {
    if (exchanges.length > 0) document.querySelector(".heading")?.scrollIntoView();
  }, [exchanges.length]);
  const before = exchanges[0]?.record?.follows;
  return (
    <>
      <Alert message={error} />
      {before && <a href={linkTo(before)}>Earlier in this conversation</a>}
      {exchanges.map(({ threadId, check, record }) => (
        <section key={threadId} class="exchange" aria-label="Earlier question">
          <p class="evidence">
            <Badge {...check} /> <a href={linkTo(threadId)}>Open with each member's answer</a>
          </p>
          {record && (
            <>
              <h2>
                <Plain text={record.question} />
              </h2>
              {answerOf(record)}
            </>
          )}
        </section>
      ))}
    </>
  );
}

export function Later({ threadId }: { threadId: string }): VNode {
  const children = usePage(`parent=${encodeURIComponent(threadId)}`, MOST_BRANCHES).value?.threads ?? [];
  return (
    <>
      {children
        .filter(({ follows }) => follows === threadId)
        .map((next) => (
          <p key={next.threadId} class="notice plain">
            The conversation goes on: <a href={linkTo(next.threadId)}>{gist(next.question ?? next.threadId, 120)}</a>
          </p>
        ))}
    </>
  );
}
