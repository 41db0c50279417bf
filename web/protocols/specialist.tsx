import type { VNode } from "preact";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { counted } from "../../src/projections/blocks.js";
import { Card, Passage, Quotation } from "../parts.js";
import { Changes } from "../text/changes.js";
import { Markdown } from "../text/markdown.js";
import { Plain } from "../text/plain.js";
import { type Item, Items, itemsOf } from "./items.js";
import { type Cell, type Dissent, owedRoundOf, type ProtocolView, type RecordOf, turnColumn } from "./view.js";

type Shown = RecordOf<"specialist">;

const FITS_A_COLUMN = 800;

const colours: Readonly<Record<string, string>> = { pass: "good", "needs-work": "caution", fail: "bad" };

function cellOf(review: LedgerEvent): Cell {
  const { actor, seq, facts } = review;
  return {
    member: actor,
    round: turnColumn(review) as number,
    seq,
    text: `${facts.verdict}${facts.fixes ? `, ${facts.fixes} to fix` : ""}`,
    colour: colours[String(facts.verdict)] ?? "plain",
    confidence: typeof facts.confidence === "number" ? facts.confidence : null,
    changed: false,
  };
}

/** Objections that no open item carries. */
function bareObjections({ consulted, adversary }: Shown): [by: string, does: string][] {
  const last = new Map([...consulted, ...(adversary ? [adversary] : [])].map((review) => [review.specialist, review]));
  return [...last].flatMap(([by, review]): [string, string][] => {
    const objects = review === adversary ? review.verdict !== "pass" : review.verdict === "fail";
    const asks = review.escalate || consulted.some(({ specialist, escalate }) => escalate && specialist === by);
    const objections = [
      objects && review.must_fix.length === 0 && `gave the verdict ${review.verdict}, and named no fix`,
      asks && "asks for a person to decide",
    ];
    return objections.flatMap((words): [string, string][] => (words ? [[by, words]] : []));
  });
}

function dissentOf(record: Shown, items: readonly Item[]): Dissent {
  const open = items.filter(({ blocks, fate }) => blocks && fate[0] !== "applied");
  const bare = bareObjections(record);
  const overruled = items
    .filter(({ fate }) => fate[0] === "applied")
    .flatMap((item) => item.peers.filter(({ stance }) => stance === "disagree").map((peer) => ({ item, peer })));
  const stands = open.length + bare.length + overruled.length > 0;
  const raised = items.some(({ blocks }) => blocks);
  const none = `No specialist has raised a must-fix${record.status === "open" ? " yet" : ""}.`;
  const body = (
    <>
      {open.map(({ id, by, text, why, evidence, deferral }) => (
        <Quotation key={id} by={by} does="says that this must be fixed">
          <div class="point">
            <Markdown text={text} />
          </div>
          {why && <Markdown text={why} />}
          <Passage label="Evidence" text={evidence} />
          <Passage label="Why the owner deferred it" text={deferral} />
        </Quotation>
      ))}
      {bare.map(([by, does]) => (
        <p key={by + does} class="byline">
          <b>{by}</b> {does}.
        </p>
      ))}
      {overruled.map(({ item, peer }, place) => (
        <Quotation key={place} by={peer.by} does={`disagreed with ${item.id}, which was applied`}>
          <Markdown text={peer.response} />
          <Passage label="The owner's resolution" text={item.resolution} />
        </Quotation>
      ))}
    </>
  );
  const emptyText = stands ? undefined : raised ? "The owner applied every must-fix. No objection stands." : none;
  return { emptyText, title: stands ? "Objections that stand" : "Dissent", stands, quoted: [open, overruled], body };
}

const revisionWords: Readonly<Record<Shown["status"], string>> = {
  open: "Revised so far",
  skipped: "Last revision, never finished",
  escalated: "Last revision",
  decided: "Final artifact",
};

function Artifact({ record: { draft, artifact, status } }: { record: Shown }): VNode | null {
  if (draft === null || artifact === null) return null;
  return draft === artifact ? (
    <Card title={status === "open" ? "The draft" : "The draft, unchanged"}>
      <Plain text={draft} />
    </Card>
  ) : (
    <Card title="What changed">
      <Changes before={draft} after={artifact} labels={["Draft", revisionWords[status]]} />
    </Card>
  );
}

export function specialistView(record: Shown, events: readonly LedgerEvent[]): ProtocolView {
  const items = itemsOf(record, events);
  const fixes = items.filter(({ blocks }) => blocks);
  const done = fixes.filter(({ fate }) => fate[0] === "applied").length;
  const short = (record.draft?.length ?? 0) + (record.artifact?.length ?? 0) <= FITS_A_COLUMN;
  const roleOf = (id: string): string | undefined => {
    const member = record.members.find((one) => one.id === id);
    return member?.adversary ? "adversary" : member?.disconfirming ? "disconfirming lens" : undefined;
  };
  return {
    agreement: fixes.length > 0 ? `${done} of ${counted(fixes.length, "must-fix item")} applied.` : null,
    board: {
      unit: "Round",
      cells: events.filter(({ kind }) => kind === "council_proposal").map(cellOf),
      owedRound: owedRoundOf(events),
      roleOf,
    },
    dissent: dissentOf(record, items),
    account: short && <Artifact record={record} />,
    details: (
      <>
        {!short && <Artifact record={record} />}
        <Items items={items} />
      </>
    ),
  };
}
