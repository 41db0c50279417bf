import type { VNode } from "preact";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { useKeys } from "../keys.js";
import { describeEvent } from "./event-words.js";

/** Winds the whole page back. It is fixed to the window, so it stays under the pointer as the page changes. */
export function Slider({
  events,
  at,
  move,
}: {
  events: readonly LedgerEvent[];
  at: number;
  move(seq: number): void;
}): VNode {
  const last = events.length - 1;
  const event = events[at] as LedgerEvent;
  const step = (by: number) => (): void => move(Math.min(last, Math.max(0, at + by)));
  useKeys({ "[": step(-1), "]": step(1) });

  return (
    <section class={`slider ${at < last ? "rewound" : ""}`} aria-label="Replay">
      <button
        type="button"
        aria-label="Previous event"
        title="Previous event: ["
        aria-disabled={at === 0}
        onClick={step(-1)}
      >
        ‹
      </button>
      <button type="button" aria-label="Next event" title="Next event: ]" aria-disabled={at === last} onClick={step(1)}>
        ›
      </button>
      <div class="track" style={{ "--done": at / last }}>
        <div aria-hidden="true">
          {events.map(({ seq }) => (
            <i key={seq} class={seq <= at ? "done" : undefined} />
          ))}
        </div>
        <input
          type="range"
          aria-label="Event"
          aria-valuetext={`Event ${at}: ${event.actor} ${describeEvent(event)}`}
          min={0}
          max={last}
          value={at}
          onInput={({ currentTarget }) => move(currentTarget.valueAsNumber)}
        />
      </div>
      <p>
        <span class="muted">{at < last ? `Event ${at} of ${last}:` : "Drag to replay. Latest:"}</span>{" "}
        <b>{event.actor}</b> {describeEvent(event)}
      </p>
      <button
        type="button"
        class={at < last ? "primary" : undefined}
        aria-disabled={at === last}
        onClick={() => move(last)}
      >
        Now
      </button>
    </section>
  );
}
