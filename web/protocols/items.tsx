import type { VNode } from "preact";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { type Council, dueItems } from "../../src/domain/specialist/items.js";
import { fold } from "../../src/domain/thread.js";
import { stanceWords } from "../../src/projections/specialist/blocks.js";
import { Card, Chip, type Colour, Passage } from "../parts.js";
import { Markdown } from "../text/markdown.js";
import type { RecordOf } from "./view.js";

type Shown = RecordOf<"specialist">;

/** A must-fix or a suggestion, with all that became of it. */
export interface Item {
  readonly id: string;
  readonly by: string;
  readonly blocks: boolean;
  readonly text: string | null;
  readonly why: string | null;
  readonly evidence: string | null;
  readonly fate: readonly [string, Colour];
  readonly deferral: string | undefined;
  readonly resolution: string | undefined;
  readonly peers: readonly (Shown["consulted"][number]["addresses"][number] & { by: string })[];
}

/**
 * The owner applies or defers every item that is due, so the facts tell which were deferred when the words are gone.
 * They cannot where it left the artifact as it was, since nothing then counts as applied.
 */
function deferredIds(events: readonly LedgerEvent[]): Map<string, string> {
  return new Map(
    (fold(events) as Council).syntheses.flatMap(({ seq, facts: { foldBack, round } }) => {
      const due = foldBack ? dueItems(fold(events.slice(0, seq)) as Council, round) : [];
      return due.map(({ id }) => [id, foldBack?.changed ? "deferred" : "deferred or left undone"] as const);
    }),
  );
}

export function itemsOf(record: Shown, events: readonly LedgerEvent[]): Item[] {
  const deferred = record.deferred ? new Map(record.deferred.map(({ id }) => [id, "deferred"])) : deferredIds(events);
  const applied = new Set(record.applied);
  const deferrals = new Map(record.deferred?.map(({ id, reason }) => [id, reason]));
  const resolutions = new Map(record.conflicts?.map(({ id, resolution }) => [id, resolution]));
  const remarks = record.consulted.flatMap(({ specialist, addresses }) =>
    addresses.map((one) => ({ ...one, by: specialist })),
  );
  const fateOf = (id: string, blocks: boolean, setAside: boolean): Item["fate"] => {
    if (applied.has(id)) return ["applied", "good"];
    if (blocks) return [deferred.has(id) ? `${deferred.get(id)}, still open` : "still open", "bad"];
    return [deferred.get(id) ?? (setAside ? "set aside" : "not applied"), "plain"];
  };

  return [...record.consulted, ...(record.adversary ? [record.adversary] : [])]
    .flatMap((review) => {
      const setAside = "cooperation" in review && review.cooperation === "rejected";
      return [
        ...review.must_fix.map(({ id, issue, why, evidence }) => ({ id, blocks: true, text: issue, why, evidence })),
        ...review.suggestions.map(({ id, change, impact }) => ({
          id,
          blocks: false,
          text: change,
          why: impact,
          evidence: null,
        })),
      ].map((item) => ({
        ...item,
        by: review.specialist,
        fate: fateOf(item.id, item.blocks, setAside),
        deferral: deferrals.get(item.id),
        resolution: resolutions.get(item.id),
        peers: remarks.filter(({ id }) => id === item.id),
      }));
    })
    .sort((a, b) => Number(b.blocks) - Number(a.blocks));
}

function Row({ item }: { item: Item }): VNode {
  const [fate, colour] = item.fate;
  return (
    <tr>
      <th scope="row">
        <p class="meta">
          <span>{item.blocks ? "must fix" : "suggestion"}</span>
          <code>{item.id}</code>
        </p>
        <Markdown text={item.text} />
        <div class="muted">
          {item.why && <Markdown text={item.why} />}
          {item.evidence && <Markdown text={item.evidence} />}
        </div>
      </th>
      <td data-label="Peers">
        {item.peers.length === 0 && <span class="muted">no remark</span>}
        {item.peers.map(({ by, stance, response }, place) => (
          <div key={place} class="stack">
            <p>
              <b>{by}</b> <Chip colour={stance === "disagree" ? "dissent" : "plain"}>{stanceWords[stance]}</Chip>
            </p>
            <Markdown text={response} />
          </div>
        ))}
      </td>
      <td data-label="Fate">
        <div class="stack">
          <p>
            <Chip colour={colour}>{fate}</Chip>
          </p>
          {item.deferral && <Markdown text={item.deferral} />}
          <Passage label="The owner's resolution" text={item.resolution} />
        </div>
      </td>
    </tr>
  );
}

export const Items = ({ items }: { items: readonly Item[] }): VNode | null =>
  items.length === 0 ? null : (
    <Card title="Each item's fate">
      <table class="ledger">
        <thead>
          <tr>
            <th scope="col">Item</th>
            <th scope="col">Peers</th>
            <th scope="col">Fate</th>
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <Row key={item.id} item={item} />
          ))}
        </tbody>
      </table>
    </Card>
  );
