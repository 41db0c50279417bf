import type { ComponentChildren, VNode } from "preact";
import type { LedgerEvent } from "../../src/domain/facts.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { gateWords, inPlainWords, RELAYED_WORDS, skipInWords } from "../../src/projections/wording.js";
import { confidenceWords, Labelled, Time } from "../parts.js";
import type { ProtocolView } from "../protocols/view.js";
import { linkTo } from "../route.js";
import { Markdown } from "../text/markdown.js";
import { Plain, shown } from "../text/plain.js";
import { Clearance } from "./clearance.js";
import { hasDecision } from "./event-words.js";
import { Outcome } from "./outcome.js";

const SHORT_DECISION = 90;
const ESSAY = 400;

function Decision({ text }: { text: string | null }): VNode {
  if (text !== null && text.length > ESSAY && text.includes("\n")) {
    return (
      <div class="essay">
        <Markdown text={text} />
      </div>
    );
  }
  return (
    <p class={`decision ${(text?.length ?? 0) > SHORT_DECISION ? "long" : ""}`}>
      <Plain text={text} />
    </p>
  );
}

const Sentences = ({ texts }: { texts: readonly string[] }): VNode => (
  <ul class="reasons">
    {texts.map((text, place) => (
      <li key={place}>{shown(text)}</li>
    ))}
  </ul>
);

/** What was decided, whether it may go ahead, and why. */
export function Verdict(props: {
  record: ConsultationRecord;
  events: readonly LedgerEvent[];
  verified: boolean;
  /** The time of the past that is shown. */
  asOf: string | undefined;
  view: ProtocolView | undefined;
  children: ComponentChildren;
}): VNode {
  const { record, events, verified, view } = props;
  const decided = hasDecision(events);
  const { protocol, status, decision, confidence, gate, ruling, askedAgain } = record;
  const proposed = gate?.reasons.includes("not-endorsed");
  const overridden = ruling?.verdict === "override";
  const notes = [...record.notes.map((note) => inPlainWords(protocol, note)), ...record.skipped.map(skipInWords)];

  return (
    <section class="card verdict" aria-label="Decision">
      <Clearance record={record} verified={verified} asOf={props.asOf} />
      {overridden && (
        <Labelled label="Decided instead">
          <Decision text={ruling.decision ?? null} />
        </Labelled>
      )}
      <div class={overridden || ruling?.verdict === "reject" ? "set-aside" : undefined}>
        <Labelled label={proposed ? "Proposed, and not signed off" : ruling ? "The council's decision" : "Decision"}>
          {decided ? (
            <Decision text={decision} />
          ) : (
            <p class="decision muted">{status === "open" ? "None yet" : "None"}</p>
          )}
          <p class="meta">
            {decided && confidence !== null && <span>{confidenceWords(confidence)}</span>}
            {view?.agreement && <span>{view.agreement}</span>}
          </p>
        </Labelled>
      </div>
      {record.relayed && (
        <p class="notice caution">
          <b>Relayed.</b> {RELAYED_WORDS}
        </p>
      )}
      {gate && (
        <Labelled label="Gate">
          <p>{gateWords[gate.action]}</p>
          {gate.reasons.length > 0 && <Sentences texts={gate.reasons.map((code) => inPlainWords(protocol, code))} />}
          {askedAgain && <a href={linkTo(askedAgain)}>Open the earlier thread</a>}
        </Labelled>
      )}
      {view?.estimate && <Labelled label="Estimate">{view.estimate}</Labelled>}
      {notes.length > 0 && (
        <Labelled label="Notes">
          <Sentences texts={notes} />
        </Labelled>
      )}
      {ruling && (
        <Labelled label="Reason for the ruling">
          <Markdown text={ruling.reason} />
          <p class="meta">
            <span>{ruling.by}</span>
            <Time at={ruling.at} />
          </p>
        </Labelled>
      )}
      <Outcome record={record} />
      <div class="controls">{props.children}</div>
    </section>
  );
}
