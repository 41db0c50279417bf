import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Data } from "../../src/domain/vocabulary.js";
import type { ThreadView } from "../../src/http/thread-view.js";
import { recordOf } from "../../src/projections/record.js";
import type { Summary } from "../../src/projections/summary.js";
import { gist } from "../../src/projections/visible.js";
import { get, threadPath } from "../api.js";
import type { Page } from "../list/pages.js";
import { useLoaded } from "../loading.js";
import { Alert } from "../parts.js";
import type { RecordOf } from "../protocols/view.js";
import { linkTo } from "../route.js";
import { Plain } from "../text/plain.js";
import { Badge } from "../thread/evidence.js";
import { QuestionForm } from "./question-form.js";

const MOST_SHOWN = 30;
const MOST_BRANCHES = 10;

type Panel = RecordOf<"panel">;

interface Exchange {
  readonly threadId: string;
  readonly check: ThreadView["check"];
  /** Absent where it does not verify. */
  readonly record: Panel | undefined;
  readonly brief: Data | undefined;
}

async function loadExchange(threadId: string, signal: AbortSignal): Promise<Exchange> {
  const { events, check } = await get<ThreadView>(`${threadPath(threadId)}/view`, signal);
  return { threadId, check, brief: events[0]?.data, record: check.ok ? (recordOf(events) as Panel) : undefined };
}

/** Oldest first. */
async function loadEarlier(last: string, signal: AbortSignal): Promise<Exchange[]> {
  const exchanges: Exchange[] = [];
  for (let threadId: string | null | undefined = last; threadId && exchanges.length < MOST_SHOWN;) {
    exchanges.unshift(await loadExchange(threadId, signal));
    threadId = exchanges[0]?.record?.follows;
  }
  return exchanges;
}

/** Where a question has several follow-ups, the newest is taken. `others` are those that the page only links to. */
async function loadLater(first: string, signal: AbortSignal): Promise<{ exchanges: Exchange[]; others: Summary[] }> {
  const [exchanges, others]: [Exchange[], Summary[]] = [[], []];
  for (let parent = first; ;) {
    const query = `parent=${encodeURIComponent(parent)}&order=newest&limit=${MOST_BRANCHES}`;
    const { threads } = await get<Page>(`threads?${query}`, signal);
    const followUps = threads.filter(({ follows }) => follows === parent);
    const next = exchanges.length < MOST_SHOWN ? followUps.shift() : undefined;
    others.push(...followUps);
    if (!next) return { exchanges, others };
    exchanges.push(await loadExchange(next.threadId, signal));
    parent = next.threadId;
  }
}

type AnswerOf = (record: Panel) => ComponentChildren;

/** Another question of the conversation. It is a thread with a check of its own. */
const Said = ({
  threadId,
  check,
  record,
  label,
  answerOf,
}: Exchange & { label: string; answerOf: AnswerOf }): VNode => (
  <section class="exchange" aria-label={label}>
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
);

export function Earlier({ follows, answerOf }: { follows: string; answerOf: AnswerOf }): VNode {
  const { value: exchanges = [], error } = useLoaded(follows, (signal) => loadEarlier(follows, signal));
  useLayoutEffect(() => {
    if (exchanges.length > 0) document.querySelector(".heading")?.scrollIntoView();
  }, [exchanges.length]);
  const before = exchanges[0]?.record?.follows;
  return (
    <>
      <Alert message={error} />
      {before && <a href={linkTo(before)}>Earlier in this conversation</a>}
      {exchanges.map((exchange) => (
        <Said key={exchange.threadId} {...exchange} label="Earlier question" answerOf={answerOf} />
      ))}
    </>
  );
}

/** A follow-up goes to the same members and chair. */
function FollowUp({
  record,
  brief: { modelBindings, review, chair } = {},
}: Pick<Exchange, "record" | "brief">): VNode | null {
  if (!record || record.status === "open" || record.erased) return null;
  const brief = { protocol: "panel", follows: record.threadId, modelBindings, review, chair };
  return <QuestionForm key={record.threadId} label="Follow up" name={record.threadId} brief={brief} />;
}

interface LaterProps {
  readonly record: Panel;
  readonly brief: Data | undefined;
  readonly mayAsk: boolean;
  readonly answerOf: AnswerOf;
}

/** The rest of the conversation, and the box that carries it on from its end. */
export function Later({ record, brief, mayAsk, answerOf }: LaterProps): VNode {
  const { value, error } = useLoaded(record.threadId, (signal) => loadLater(record.threadId, signal));
  return (
    <>
      <Alert message={error} />
      {value?.exchanges.map((exchange) => (
        <Said key={exchange.threadId} {...exchange} label="Later question" answerOf={answerOf} />
      ))}
      {value?.others.map(({ threadId, question }) => (
        <p key={threadId} class="notice plain">
          Another follow-up: <a href={linkTo(threadId)}>{gist(question ?? threadId, 120)}</a>
        </p>
      ))}
      {mayAsk && (value || error) && <FollowUp {...(value?.exchanges.at(-1) ?? { record, brief })} />}
    </>
  );
}
