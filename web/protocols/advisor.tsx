import type { VNode } from "preact";
import type { Rejoinder, Report } from "../../src/domain/advisor/schemas.js";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { said } from "../../src/domain/thread.js";
import { stopWords } from "../../src/projections/advisor/blocks.js";
import { ERASED } from "../../src/projections/blocks.js";
import { Card, Labelled, Passage, Points, Quotation } from "../parts.js";
import { Markdown } from "../text/markdown.js";
import { type Answer, type Claim, ClaimMatrix, Disposition, feedbackOn, Grounds } from "./claims.js";
import { type Cell, type Dissent, memberTurns, owedRoundOf, type ProtocolView, type RecordOf } from "./view.js";

type Shown = RecordOf<"advisor">;

function cellOf({ actor, seq, kind, facts }: LedgerEvent, events: readonly LedgerEvent[]): Cell {
  const reports = kind === "council_proposal";
  const { recommendation, recommendationChanged } = said<Report & Rejoinder>(events, seq);
  const later = facts.changed ? (recommendationChanged?.reason ?? ERASED) : "Keeps its recommendation";
  return {
    member: actor,
    round: facts.round as number,
    seq,
    text: reports ? (recommendation ?? ERASED) : later,
    colour: "plain",
    confidence: reports ? `${facts.level ?? "unknown"} confidence` : facts.freshContext ? "fresh context" : null,
    changed: !!facts.changed,
  };
}

const lastAnswers = ({ responses }: Claim): Answer[] => [
  ...new Map(responses.map((one) => [one.advisor, one])).values(),
];

/** The chair settled the claim one way, and these advisors' last word on it was the other. */
function overruledOn(record: Shown, claim: Claim): Answer[] {
  const verdict = feedbackOn(record, claim)?.verdict;
  const opposite = verdict && { accepted: "reject", rejected: "accept" }[verdict];
  return lastAnswers(claim).filter(({ disposition }) => disposition === opposite);
}

const Dispute = ({ label, claim, answers }: { label: string; claim: Claim; answers: readonly Answer[] }): VNode => (
  <Labelled label={label}>
    <div class="point">
      <Markdown text={claim.text} />
    </div>
    {answers.map((answer) => (
      <Quotation key={answer.advisor} by={answer.advisor} does={<Disposition answer={answer} />}>
        <Grounds answer={answer} />
      </Quotation>
    ))}
  </Labelled>
);

function dissentOf(record: Shown, events: readonly LedgerEvent[]): Dissent {
  const unresolved = record.claims.filter((claim) => claim.unresolved);
  const overruled = record.claims.filter((claim) => overruledOn(record, claim).length > 0);
  const converts = memberTurns(events).filter(({ facts }) => facts.changed);
  const stands = unresolved.length + overruled.length > 0;
  const emptyText = record.gate
    ? "The memo leaves no material claim unresolved."
    : "No memo says yet what is left unresolved.";
  const body = (
    <>
      {unresolved.map((claim, place) => {
        const label = claim.kind === "owner-decision" ? "Left to the owner" : "Unresolved";
        return <Dispute key={place} label={label} claim={claim} answers={lastAnswers(claim)} />;
      })}
      {overruled.map((claim) => {
        const label = `The chair ${feedbackOn(record, claim)?.verdict} this over an objection`;
        return <Dispute key={claim.id} label={label} claim={claim} answers={overruledOn(record, claim)} />;
      })}
      {converts.length > 0 && (
        <Labelled label="Given up under cross-examination">
          {converts.map(({ actor, seq }) => {
            const first = memberTurns(events).find((turn) => turn.actor === actor);
            return (
              <Quotation key={seq} by={actor} does="had recommended">
                <Markdown text={said<Report>(events, first?.seq).recommendation ?? null} />
                <Passage label="Why it changed" text={said<Rejoinder>(events, seq).recommendationChanged?.reason} />
              </Quotation>
            );
          })}
        </Labelled>
      )}
    </>
  );
  return {
    title: stands ? "Still in dispute" : "Dissent",
    stands,
    emptyText: stands ? undefined : emptyText,
    quoted: [unresolved, overruled],
    body,
  };
}

function Memo({ record }: { record: Shown }): VNode | null {
  const { rationale, confidence, ownerDecisions, whatWouldChange, feedback, claims } = record;
  if (rationale === null) return null;
  const inMatrix = new Set(claims.map((claim) => feedbackOn(record, claim)));
  const other = (feedback ?? []).filter((one) => !inMatrix.has(one));
  return (
    <Card title="Memo">
      <Markdown text={rationale} />
      {typeof confidence === "object" && confidence && (
        <Passage label={`Why confidence is ${confidence.level}`} text={confidence.reason} />
      )}
      <Points label="For the owner to decide" texts={ownerDecisions} />
      <Points label="What would change this" texts={whatWouldChange} />
      <Points
        label="Other feedback"
        texts={other.map(({ text, claimId, verdict, reason }) => `${text ?? claimId ?? ""} (${verdict}) ${reason}`)}
      />
    </Card>
  );
}

const Scope = ({ record: { scope, nonGoals, evidenceTargets } }: { record: Shown }): VNode | null =>
  scope || nonGoals?.length || evidenceTargets?.length ? (
    <Card title="Scope">
      {scope && <Markdown text={scope} />}
      <Points label="Not to be considered" texts={nonGoals} />
      <Points label="Evidence to look at" texts={evidenceTargets} />
    </Card>
  ) : null;

export const advisorView = (record: Shown, events: readonly LedgerEvent[]): ProtocolView => ({
  agreement: record.stopReason && `${stopWords[record.stopReason]}.`,
  board: {
    unit: "Pass",
    cells: memberTurns(events).map((turn) => cellOf(turn, events)),
    owedRound: owedRoundOf(events),
    roleOf: (id) => (record.fallbacks.includes(id) ? "fallback" : undefined),
  },
  dissent: dissentOf(record, events),
  account: (
    <>
      <Memo record={record} />
      <Scope record={record} />
    </>
  ),
  details: <ClaimMatrix record={record} />,
});
