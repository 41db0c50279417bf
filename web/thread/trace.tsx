import { Fragment, type VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { LedgerEvent } from "../../src/domain/facts.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { useKeys } from "../keys.js";
import { Card } from "../parts.js";
import { preview } from "../text/plain.js";
import { EventDetail } from "./event-detail.js";
import { deedOf, pointOf } from "./event-words.js";

interface Props {
  readonly record: ConsultationRecord;
  readonly events: readonly LedgerEvent[];
  /** How many events the rest of the page shows. Later ones are dimmed. */
  readonly known: number;
  readonly selected: number;
  /** Grows when the reader picks an event from elsewhere on the page. */
  readonly summoned: number;
  select(seq: number): void;
}

export function Trace({ record, events, known, selected, summoned, select }: Props): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const reveal = (): void => {
    const pane = frame.current?.querySelector<HTMLElement>(".detail");
    pane?.focus({ preventScroll: true });
    pane?.scrollIntoView();
  };
  useEffect(() => void (summoned > 0 && reveal()), [summoned]);
  const step = (by: number) => (): void => {
    const button = frame.current?.querySelectorAll<HTMLElement>(".events button")[selected + by];
    button?.focus();
    if (button) select(selected + by);
  };
  useKeys({ j: step(1), k: step(-1) });
  const pick = (seq: number): void => {
    select(seq);
    const top = frame.current?.querySelector(".detail")?.getBoundingClientRect().top ?? 0;
    if (top < 0 || top > innerHeight - 160) requestAnimationFrame(reveal);
  };

  let round: unknown;
  return (
    <Card title="Every event" kind="trace">
      <div ref={frame} class="panes">
        <ol class="events">
          {events.map((event) => {
            const { seq, actor, facts } = event;
            const begins = facts.round !== undefined && facts.round !== round;
            round = facts.round ?? round;
            return (
              <Fragment key={seq}>
                {begins && (
                  <li class="round">
                    {record.protocol === "advisor" ? "Pass" : "Round"} {String(round)}
                  </li>
                )}
                <li class={seq >= known ? "later" : undefined}>
                  <button type="button" aria-current={seq === selected} onClick={() => pick(seq)}>
                    <span class="seq">{seq}</span>
                    <span>
                      <b>{actor}</b> {deedOf(event)}
                      <small dir="auto">{preview(pointOf(event) ?? "", 80)}</small>
                    </span>
                  </button>
                </li>
              </Fragment>
            );
          })}
        </ol>
        <EventDetail record={record} events={events} event={events[selected] as LedgerEvent} />
      </div>
    </Card>
  );
}
