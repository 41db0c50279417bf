import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useMemo, useState } from "preact/hooks";
import type { LedgerEvent } from "../../src/domain/facts.js";
import type { ThreadView } from "../../src/http/thread-view.js";
import type { Caller } from "../../src/http/tokens.js";
import { recordAt } from "../../src/projections/moment.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { gist } from "../../src/projections/visible.js";
import { threadPath } from "../api.js";
import { Stop } from "../ask/stop.js";
import { useGet } from "../loading.js";
import { Alert } from "../parts.js";
import { useThreadPlace } from "../place.js";
import { type View, viewOf } from "../protocols/views.js";
import type { Changes } from "../route.js";
import { Deliberation } from "./deliberation.js";
import { isTurn } from "./event-words.js";
import { Evidence, Faults } from "./evidence.js";
import { Heading } from "./heading.js";
import { OutcomeForm } from "./outcome.js";
import { Ruling } from "./ruling.js";
import { RunState } from "./run-state.js";
import { Slider } from "./slider.js";
import { Trace } from "./trace.js";
import { Verdict } from "./verdict.js";

interface Props {
  readonly threadId: string;
  readonly query: URLSearchParams;
  readonly caller: Caller | undefined;
  change(changes: Changes): void;
}

/** A thread as it stood after one event. The page shows nothing that came later. */
interface Moment {
  readonly record: ConsultationRecord;
  readonly events: readonly LedgerEvent[];
  readonly view: View | undefined;
}

/** It is made here from the events that the server checked, so that the badge speaks of all that is shown. */
function momentOf({ events: all }: ThreadView, at: number | undefined): Moment {
  const record = recordAt(all, at);
  const events = all.slice(0, record.events);
  return { record, events, view: viewOf(record, events) };
}

function seqIn(query: URLSearchParams, name: string, end: number): number | undefined {
  const text = query.get(name) ?? "";
  return /^\d+$/.test(text) && Number(text) < end ? Number(text) : undefined;
}

function Thread({ checked, threadId, query, change, caller }: Props & { checked: ThreadView }): VNode {
  const { check } = checked;
  const last = checked.events.length - 1;
  const at = seqIn(query, "at", last);
  const { record, events, view } = useMemo(() => momentOf(checked, at), [checked, at]);
  const [opener, setOpener] = useState<{ element: HTMLElement } | undefined>(undefined);
  useThreadPlace();

  const present = events.length > last;
  const selected = seqIn(query, "event", events.length) ?? at ?? events.find(isTurn)?.seq ?? 0;
  const open = (seq: number, element: HTMLElement): void => {
    change({ event: seq });
    setOpener({ element });
  };
  const [advisory, gated] = view && "advice" in view ? [view] : [undefined, view];
  const actor = present && check.ok ? caller : undefined;
  const principal = actor?.role === "principal";
  const running = present && (
    <>
      <RunState run={checked.run} />
      {principal && record.status === "open" && events[0]?.facts.run && <Stop threadId={threadId} />}
    </>
  );
  const verdict = (
    <Verdict
      record={record}
      events={events}
      verified={check.ok}
      asOf={present ? undefined : events.at(-1)?.t}
      view={gated}
    >
      {actor && <Ruling record={record} events={events} caller={actor} />}
      {principal && <OutcomeForm record={record} />}
      {running}
    </Verdict>
  );

  return (
    <article class="thread">
      {advisory?.earlier}
      <Heading record={record} evidence={<Evidence threadId={threadId} check={check} />} />
      {!check.ok && <Faults {...check} />}
      {!present && (
        <p class="notice busy" role="status">
          You are looking at the past: this is how it stood after event {events.length - 1}.
        </p>
      )}
      {advisory ? (
        advisory.advice({ present, mayAsk: principal, children: running })
      ) : gated ? (
        <Deliberation record={record} view={gated} verdict={verdict} open={open} />
      ) : (
        verdict
      )}
      <Trace
        record={record}
        events={events}
        unit={gated?.board.unit ?? "Round"}
        labels={view?.labels}
        later={last + 1 - events.length}
        selected={selected}
        opener={opener}
        select={(seq) => change({ event: seq })}
      />
      {last > 0 && (
        <Slider
          events={checked.events}
          at={at ?? last}
          move={(seq) => change({ at: seq < last ? seq : undefined, event: seq })}
        />
      )}
    </article>
  );
}

/** Events that were tampered with may be of any shape, so showing them may fail. */
function Damaged(props: Props & { checked: ThreadView }): VNode {
  const [fault] = useErrorBoundary();
  return fault || props.checked.events.length === 0 ? <Faults {...props.checked.check} /> : <Thread {...props} />;
}

export function ThreadPage(props: Props): VNode {
  const { value: checked, error } = useGet<ThreadView>(`${threadPath(props.threadId)}/view`);
  // The id and not the question, as a title stays in the browser's history, where no erasure reaches.
  useEffect(() => {
    document.title = `${gist(props.threadId, 60)} · Council Ledger`;
  }, [props.threadId]);
  if (checked)
    return checked.check.ok ? <Thread {...props} checked={checked} /> : <Damaged {...props} checked={checked} />;
  return error ? <Alert message={error} /> : <p class="muted loading">Loading…</p>;
}
