import { Fragment, type VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { counted } from "../../src/projections/blocks.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { useKeys } from "../keys.js";
import { Card } from "../parts.js";
import { columnName, turnColumn } from "../protocols/view.js";
import { preview } from "../text/plain.js";
import { EventDetail } from "./event-detail.js";
import { describeEvent, summarizeEvent } from "./event-words.js";

interface Props {
  readonly record: ConsultationRecord;
  readonly events: readonly LedgerEvent[];
  readonly unit: string;
  readonly labels: ReadonlyMap<string, string> | undefined;
  /** How many events the slider holds back. */
  readonly later: number;
  readonly selected: number;
  /** A new object each time that the reader picks an event from elsewhere on the page. */
  readonly opener: { readonly element: HTMLElement } | undefined;
  select(seq: number): void;
}

export function Trace({ record, events, unit, labels, later, selected, opener, select }: Props): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const [cameFrom, setCameFrom] = useState<HTMLElement | undefined>(undefined);
  const reveal = (from: HTMLElement): void => {
    const pane = frame.current?.querySelector<HTMLElement>(".detail");
    pane?.focus({ preventScroll: true });
    pane?.scrollIntoView();
    setCameFrom(from);
  };
  useEffect(() => opener && reveal(opener.element), [opener]);
  const goBack = (): void => {
    cameFrom?.focus({ preventScroll: true });
    cameFrom?.scrollIntoView({ block: "center", inline: "nearest" });
    setCameFrom(undefined);
  };
  const step = (by: number) => (): void => {
    const button = frame.current?.querySelectorAll<HTMLElement>(".events button")[selected + by];
    button?.focus();
    if (button) select(selected + by);
  };
  useKeys({ j: step(1), k: step(-1), Escape: goBack });
  const pick = (seq: number, button: HTMLElement): void => {
    select(seq);
    const top = frame.current?.querySelector(".detail")?.getBoundingClientRect().top ?? 0;
    if (top < 0 || top > innerHeight - 160) requestAnimationFrame(() => reveal(button));
  };

  const roundOf = (event: LedgerEvent): string | undefined => {
    const column = turnColumn(event);
    return column === undefined ? undefined : columnName(unit, column);
  };
  const chosen = events[selected] as LedgerEvent;
  let round: string | undefined;
  return (
    <Card title="Every event" kind="trace">
      <div ref={frame} class="panes">
        <ol class="events">
          {events.map((event) => {
            const { seq, actor } = event;
            const begins = (roundOf(event) ?? round) !== round;
            round = roundOf(event) ?? round;
            return (
              <Fragment key={seq}>
                {begins && <li class="round">{round}</li>}
                <li>
                  <button
                    type="button"
                    aria-current={seq === selected}
                    onClick={({ currentTarget }) => pick(seq, currentTarget)}
                  >
                    <span class="seq">{seq}</span>
                    <span>
                      <b>{actor}</b> {describeEvent(event)}
                      <small dir="auto">{preview(summarizeEvent(event) ?? "", 80)}</small>
                    </span>
                  </button>
                </li>
              </Fragment>
            );
          })}
          {later > 0 && <li class="round">{counted(later, "later event")}</li>}
        </ol>
        <EventDetail record={record} event={chosen} round={roundOf(chosen)} labels={labels}>
          {cameFrom?.isConnected && (
            <button type="button" class="more back" onClick={goBack}>
              ↑ Back to {cameFrom.closest(".board") ? "the board" : "the events"}
            </button>
          )}
        </EventDetail>
      </div>
    </Card>
  );
}
