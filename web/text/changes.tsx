import { diffLines, diffWordsWithSpace } from "diff";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { shown } from "./plain.js";

/** Past this a comparison gives way to a coarser one, so that two long texts cannot freeze the page. */
const BOUND = { timeout: 400 };

interface Span {
  readonly before: string;
  readonly after: string;
  readonly same: boolean;
}

function spansOf(before: string, after: string): Span[] {
  const changes = diffWordsWithSpace(before, after, BOUND) ?? diffLines(before, after, BOUND);
  if (!changes) return [{ before, after, same: false }];
  const spans: Span[] = [];
  for (const [place, { value, added, removed }] of changes.entries()) {
    // A space that two rewritten words happen to share belongs to the rewrite.
    const same = !added && !removed && (value !== " " || place === 0 || place === changes.length - 1);
    const last = spans.at(-1)?.same === same ? spans.pop() : undefined;
    spans.push({
      same,
      before: (last?.before ?? "") + (added ? "" : value),
      after: (last?.after ?? "") + (removed ? "" : value),
    });
  }
  return spans;
}

/** Two texts side by side, with what went and what came marked word by word. */
export function Changes(props: { before: string; after: string; labels: readonly [string, string] }): VNode {
  const spans = useMemo(() => spansOf(shown(props.before), shown(props.after)), [props.before, props.after]);
  return (
    <div class="changes">
      {(["before", "after"] as const).map((side, place) => {
        const Mark = side === "before" ? "del" : "ins";
        return (
          <div key={side} class="labelled">
            <h3>{props.labels[place]}</h3>
            <p class="verbatim" dir="auto">
              {spans.map((span, key) => (span.same ? span[side] : span[side] && <Mark key={key}>{span[side]}</Mark>))}
            </p>
          </div>
        );
      })}
    </div>
  );
}
