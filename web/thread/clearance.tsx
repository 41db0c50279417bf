import type { VNode } from "preact";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { actionText, actionVerdict, clearanceWords } from "../../src/projections/wording.js";
import { useNow } from "../clock.js";
import { type Colour, Dated, Labelled } from "../parts.js";
import { standingOf } from "../standing.js";
import { Plain } from "../text/plain.js";

const Headline = ({ colour, word, rest }: { colour: Colour; word: string; rest: string }): VNode => (
  <p class={`clearance ${colour}`} role="status">
    <strong>{word}</strong>{" "}
    <span>
      <Dated text={rest} />
    </span>
  </p>
);

/** The first thing said of a thread. Where it has an action, that is whether the action may go ahead. */
export function Clearance(props: { record: ConsultationRecord; verified: boolean; asOf: string | undefined }): VNode {
  const { record, verified } = props;
  const present = useNow();
  const now = props.asOf ?? present;
  const [standing, colour] = standingOf(record, now);
  const flagged = standing === "Go" && !record.ruling && record.gate?.action === "adopt-flagged";
  const verdict = actionVerdict(record, now);
  // The wording opens with its answer in capitals, for which the headline stands.
  const rest = verdict?.words.replace(/^[A-Z ]*[A-Z]\b\.? /, "") ?? clearanceWords(record);

  return (
    <>
      {verified ? (
        <Headline colour={colour} word={flagged ? "Go, with reservations" : standing} rest={rest} />
      ) : (
        <Headline colour="bad" word="Do not act on this" rest="The stored thread does not verify." />
      )}
      {verdict && (
        <Labelled label="The action">
          <p class="action">
            <Plain text={record.action === null ? null : actionText(record.action)} />
          </p>
          {verified && (
            <p>
              <Dated text={clearanceWords(record)} />
            </p>
          )}
        </Labelled>
      )}
    </>
  );
}
