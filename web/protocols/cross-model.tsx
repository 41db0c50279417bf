import type { VNode } from "preact";
import type { Council } from "../../src/domain/cross-model/standing.js";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { labelsOf } from "../../src/domain/labels.js";
import { fold } from "../../src/domain/thread.js";
import { CHAIR, ENGINE } from "../../src/domain/vocabulary.js";
import { agreementWords, answerWords, learnedGateWords } from "../../src/projections/cross-model/blocks.js";
import { Card, confidenceWords, LabelKey, Labelled, Passage, Quotation } from "../parts.js";
import { Excerpt } from "../text/excerpt.js";
import { Markdown } from "../text/markdown.js";
import { Plain } from "../text/plain.js";
import { type Cell, type Dissent, memberTurns, owedRoundOf, type ProtocolView, type RecordOf } from "./view.js";

type Shown = RecordOf<"cross-model">;
type Labels = ReadonlyMap<string, string>;
type Held = Shown["history"][number];

const HUES = 6;
const SHORT_ANSWER = 120;

function colourOf({ position }: Held, { options, history, erased }: Shown): string {
  const shared = new Set(history.filter((held) => held.position === position).map(({ member }) => member)).size > 1;
  // In free text, two wordings may be one position. A colour of its own would claim that they differ.
  return position === null || !(options || shared || erased) ? "plain" : `hue-${position % HUES}`;
}

const sides = { "hue-0": "ended with the majority", dissent: "ended outside it", "hue-3": "later given up" } as const;

/** In free text, equal positions are rare. A turn is coloured instead by what became of it. */
function sideOf(turn: LedgerEvent, record: Shown, turns: readonly LedgerEvent[]): keyof typeof sides | "plain" {
  if (turns.some(({ actor, seq, facts }) => actor === turn.actor && seq > turn.seq && facts.changed)) return "hue-3";
  if (turn.facts.position === null || (record.convergence !== "majority" && record.convergence !== "unanimous"))
    return "plain";
  return record.minorityReport?.raisedBy.includes(turn.actor) ? "dissent" : "hue-0";
}

const isColouredBySide = (record: Shown): boolean =>
  record.history.some((held) => held.position !== null && colourOf(held, record) === "plain");

function cellsOf(record: Shown, events: readonly LedgerEvent[]): Cell[] {
  const turns = memberTurns(events);
  const bySide = isColouredBySide(record);
  return turns.flatMap((turn) => {
    const { actor, seq, facts } = turn;
    const held = record.history.find(({ member, round }) => member === actor && round === facts.round);
    if (!held) return [];
    const colour = bySide ? sideOf(turn, record, turns) : colourOf(held, record);
    return { ...held, seq, text: answerWords(held), colour, changed: !!facts.changed };
  });
}

/** A member's position and its reasons. A short answer stands in the byline, and an essay in the quote. */
function Position(props: {
  record: Shown;
  held: Held;
  verb: "holds" | "had held";
  rationale: string | null;
  disputes?: string | null;
}): VNode {
  const { record, held, verb, rationale } = props;
  // Only a position that was given up may be cut short.
  const Words = verb === "holds" ? Markdown : Excerpt;
  const answer = answerWords(held);
  const short = answer.length <= SHORT_ANSWER && (record.options !== null || !/\*\*|`|\n/.test(answer));
  const does = (
    <>
      {held.position !== null && `${verb} `}
      {short && (
        <span class={`answer ${isColouredBySide(record) ? "plain" : colourOf(held, record)}`}>
          <Plain text={answer} />
        </span>
      )}{" "}
      <span class="muted small whole">{confidenceWords(held.confidence)}</span>
    </>
  );
  return (
    <Quotation by={held.member} does={does}>
      {!short && <Words text={answer} />}
      {rationale || record.erased ? <Words text={rationale} /> : short && <p class="muted">It gave no reason.</p>}
      <Passage label="It still disputes" text={props.disputes} />
    </Quotation>
  );
}

function nobodyDissents({ status, convergence, abandoned, positions }: Shown): string {
  if (status === "open") return "The minority report is made when the council closes.";
  if (status === "skipped") return "The council closed without a result, so there is no minority report.";
  if (convergence === "unknown") return "Nobody assessed whether the members agree. Read their turns below.";
  if (positions.length < 2) return "Too few members answered for any to disagree.";
  return abandoned.length > 0 ? "Nobody dissents now, but the members did not begin in agreement." : "Nobody dissents.";
}

function dissentOf(record: Shown, events: readonly LedgerEvent[], labels: Labels): Dissent {
  const { minorityReport, positions, abandoned, convergence } = record;
  const outside = minorityReport?.verbatim ?? [];
  const doubters = positions.filter(
    ({ member, residualDissent }) => residualDissent && !minorityReport?.raisedBy.includes(member),
  );
  // The record fills these in from the dissenters' own words, which are quoted already.
  const chairs = (events.findLast(({ kind, actor }) => kind === "council_synthesis" && actor !== ENGINE)?.data
    ?.minorityReport ?? {}) as Record<string, string | null>;
  const body = (
    <>
      {outside.map(({ member, rationale }) => {
        const held = positions.find((position) => position.member === member) as Shown["positions"][number];
        return (
          <Position
            key={member}
            record={record}
            held={held}
            verb="holds"
            rationale={rationale}
            disputes={held.residualDissent}
          />
        );
      })}
      {doubters.map(({ member, residualDissent }) => (
        <Quotation key={member} by={member} does="still disputes this">
          <Markdown text={residualDissent} />
        </Quotation>
      ))}
      <Passage label="As the chair sums it up" text={minorityReport && chairs.summary} />
      <Passage label="Its strongest point, says the chair" text={minorityReport && chairs.strongestPoint} />
      {abandoned.length > 0 && (
        <Labelled label="Given up after round 1">
          {abandoned.map(({ member, rationale }) => {
            const held = record.history.find((turn) => turn.member === member) as Held;
            return <Position key={member} record={record} held={held} verb="had held" rationale={rationale} />;
          })}
        </Labelled>
      )}
      <LabelKey labels={labels} usedIn={[minorityReport, doubters]} />
    </>
  );
  const title = outside.length === 0 ? "Dissent" : convergence === "majority" ? "Minority report" : "Each position";
  const stands = outside.length + doubters.length > 0;
  return {
    title,
    stands,
    emptyText: stands ? undefined : nobodyDissents(record),
    quoted: [outside, doubters, abandoned],
    body,
  };
}

function Account({
  record,
  events,
  labels,
}: {
  record: Shown;
  events: readonly LedgerEvent[];
  labels: Labels;
}): VNode | null {
  const { majorityRationale: text, decision, minorityReport } = record;
  if (!text) return null;
  // Where the chair gave no reasons, the record borrows a member's.
  const author = events.findLast(
    ({ actor, data }) =>
      data?.majorityRationale === text || (data?.rationale === text && !minorityReport?.raisedBy.includes(actor)),
  )?.actor;
  return (
    <Card
      title={decision === null ? "The chair's account" : "The case for the decision"}
      aside={author && <span class="muted small">in the words of {author === CHAIR ? "the chair" : author}</span>}
    >
      <Excerpt text={text} />
      <LabelKey labels={labels} usedIn={text} />
    </Card>
  );
}

export function crossModelView(record: Shown, events: readonly LedgerEvent[]): ProtocolView {
  const { convergence, minorityReport, members } = record;
  const roleOf = (id: string): string | undefined => {
    if (convergence === "majority" && minorityReport?.raisedBy.includes(id)) return "dissents";
    const model = members.find((member) => member.id === id)?.model;
    return model && !id.includes(model) ? model : undefined;
  };
  const labels = labelsOf(fold(events) as Council);
  const dissent = dissentOf(record, events, labels);
  const legend = isColouredBySide(record) ? sides : {};
  return {
    labels: record.rounds > 1 ? labels : undefined,
    estimate: learnedGateWords(record),
    agreement: convergence === "unknown" ? null : agreementWords(record),
    board: { unit: "Round", cells: cellsOf(record, events), owedRound: owedRoundOf(events), roleOf, legend },
    dissent,
    account: <Account record={record} events={events} labels={labels} />,
  };
}
