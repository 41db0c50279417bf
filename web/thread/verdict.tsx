import type { ComponentChildren, VNode } from "preact";
import { outcomeWords } from "../../src/projections/present.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { clearanceWords, gateWords, inPlainWords, skipInWords } from "../../src/projections/wording.js";
import { Chip, confidenceWords, Labelled, standingOf, Time } from "../parts.js";
import { Markdown } from "../text/markdown.js";
import { Plain, shown } from "../text/plain.js";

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

/** Only where the outcome does not say so itself. */
function provedRight({ outcome, decision, ...record }: ConsultationRecord): boolean | undefined {
  const comparable = record.protocol === "cross-model" && record.options && decision !== null && outcome?.answer;
  return comparable && outcome.correct == null ? outcome.answer === decision : undefined;
}

function Outcome({ record }: { record: ConsultationRecord }): VNode | null {
  const words = outcomeWords(record);
  const right = provedRight(record);
  return words === null ? null : (
    <Labelled label="Outcome">
      <p>
        <Plain text={words} />{" "}
        {right !== undefined && (
          <Chip colour={right ? "good" : "bad"}>The council was {right ? "right" : "wrong"}</Chip>
        )}
      </p>
    </Labelled>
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
  /** True too where the decision has since been erased. */
  hasDecision: boolean;
  agreement: string | null;
  children: ComponentChildren;
}): VNode {
  const { record, hasDecision, agreement } = props;
  const { protocol, status, decision, confidence, gate, ruling, action } = record;
  const [standing, colour] = standingOf(record);
  const flagged = record.clearance === "go" && !ruling && gate?.action === "adopt-flagged";
  const overridden = ruling?.verdict === "override";
  const notes = [...record.notes.map((note) => inPlainWords(protocol, note)), ...record.skipped.map(skipInWords)];

  return (
    <section class="card verdict" aria-label="Decision">
      <p class={`clearance ${colour}`} role="status">
        <strong>
          {standing}
          {flagged && ", with reservations"}
        </strong>{" "}
        <span>{clearanceWords(record)}</span>
      </p>
      {overridden && (
        <Labelled label="What goes ahead instead">
          <Decision text={ruling.decision ?? null} />
        </Labelled>
      )}
      <div class={overridden || ruling?.verdict === "reject" ? "set-aside" : undefined}>
        <Labelled label={ruling ? "The council's decision" : "Decision"}>
          {hasDecision ? (
            <Decision text={decision} />
          ) : (
            <p class="decision muted">{status === "open" ? "None yet" : "None"}</p>
          )}
          <p class="meta">
            {hasDecision && confidence !== null && <span>{confidenceWords(confidence)}</span>}
            {agreement && <span>{agreement}</span>}
          </p>
        </Labelled>
      </div>
      {action && (
        <Labelled label="The action that this gates">
          <p class="action">
            <Plain text={action} />
          </p>
        </Labelled>
      )}
      {gate && (
        <Labelled label="Gate">
          <p>{gateWords[gate.action]}</p>
          {gate.reasons.length > 0 && <Sentences texts={gate.reasons.map((code) => inPlainWords(protocol, code))} />}
        </Labelled>
      )}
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
      {props.children}
    </section>
  );
}
