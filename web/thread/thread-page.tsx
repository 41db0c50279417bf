import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { LedgerEvent } from "../../src/domain/facts.js";
import type { Caller } from "../../src/http/tokens.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { gist } from "../../src/projections/visible.js";
import { get, threadPath } from "../api.js";
import type { Live } from "../live.js";
import { useGet, useLoaded } from "../loading.js";
import { Alert, Card } from "../parts.js";
import { viewOf } from "../protocols/views.js";
import type { Changes } from "../route.js";
import { Board } from "./board.js";
import { isTurn } from "./event-words.js";
import { Heading } from "./heading.js";
import { Ruling } from "./ruling.js";
import { Runner } from "./runner.js";
import { Slider } from "./slider.js";
import { Trace } from "./trace.js";
import { Verdict } from "./verdict.js";

/** The picture of positions goes in whichever column is likely to be the shorter. */
const LONG_DISSENT = 700;

interface Props {
  readonly threadId: string;
  readonly query: URLSearchParams;
  readonly live: Live;
  readonly caller: Caller | undefined;
  change(changes: Changes): void;
}

interface Present {
  readonly record: ConsultationRecord;
  readonly events: readonly LedgerEvent[];
}

/** The record is asked for at the last of the events, so that the two agree even while the thread moves. */
async function loadPresent(path: string, signal: AbortSignal): Promise<Present> {
  const { events } = await get<Pick<Present, "events">>(`${path}/events`, signal);
  return { events, record: await get(`${path}?at=${events.length - 1}`, signal) };
}

function seqIn(query: URLSearchParams, name: string, end: number): number | undefined {
  const text = query.get(name) ?? "";
  return /^\d+$/.test(text) && Number(text) < end ? Number(text) : undefined;
}

function Thread({ present, threadId, query, change, live, caller }: Props & { present: Present }): VNode {
  const { events } = present;
  const last = events.length - 1;
  const at = seqIn(query, "at", last);
  const past = useGet<ConsultationRecord>(at === undefined ? at : `${threadPath(threadId)}?at=${at}`, last);
  // A past that was loaded before an erasure still holds the text.
  const usable = at !== undefined && past.value?.erased === present.record.erased;
  const record = (usable && past.value) || present.record;
  const view = viewOf(record, events.slice(0, record.events));
  const selected = seqIn(query, "event", events.length) ?? at ?? events.find(isTurn)?.seq ?? 0;
  const [summoned, setSummoned] = useState(0);
  const open = (seq: number): void => {
    change({ event: seq });
    setSummoned(summoned + 1);
  };
  const board = view && <Board record={record} board={view.board} open={open} />;
  const dissentIsLong = JSON.stringify(view?.dissent.quoted ?? "").length > LONG_DISSENT;
  const hasDecision = events.some(({ seq, facts }) => seq < record.events && facts.gate && facts.hasDecision);

  return (
    <article class="thread">
      <Heading record={present.record} />
      <Alert message={past.error} />
      {record.events <= last && (
        <p class="notice busy" role="status">
          You are looking at the past: this is how it stood after event {record.events - 1}.
        </p>
      )}
      <div class="columns">
        <div>
          <Verdict record={record} hasDecision={hasDecision} agreement={view?.agreement ?? null}>
            {at === undefined && record.awaitingRuling && caller && (
              <Ruling record={record} caller={caller} onSent={live.refresh} />
            )}
            {at === undefined && record.status === "open" && <Runner threadId={threadId} version={live.version} />}
          </Verdict>
          {dissentIsLong && board}
          {view?.account}
        </div>
        {view && (
          <div>
            <Card title={view.dissent.title} kind={view.dissent.stands ? "minority stands" : "minority"}>
              {view.dissent.body}
            </Card>
            {!dissentIsLong && board}
          </div>
        )}
      </div>
      {view?.details}
      <Trace
        record={present.record}
        events={events}
        known={record.events}
        selected={selected}
        summoned={summoned}
        select={(seq) => change({ event: seq })}
      />
      {last > 0 && (
        <Slider
          events={events}
          at={at ?? last}
          move={(seq) => change({ at: seq < last ? seq : undefined, event: seq })}
        />
      )}
    </article>
  );
}

export function ThreadPage(props: Props): VNode {
  const path = threadPath(props.threadId);
  const { value: present, error } = useLoaded(path, props.live.version, (signal) => loadPresent(path, signal));
  // The id and not the question, as a title stays in the browser's history, where no erasure reaches.
  useEffect(() => {
    document.title = `${gist(props.threadId, 60)} · Council Ledger`;
  }, [props.threadId]);
  return (
    <>
      <Alert message={error} />
      {present ? <Thread {...props} present={present} /> : !error && <p class="muted loading">Loading…</p>}
    </>
  );
}
