import type { VNode } from "preact";
import { dispositionWords } from "../../src/projections/advisor/blocks.js";
import { Card, Chip, type Colour, Points } from "../parts.js";
import { Markdown } from "../text/markdown.js";
import { Plain, shown } from "../text/plain.js";
import type { RecordOf } from "./view.js";

type Shown = RecordOf<"advisor">;
export type Claim = Shown["claims"][number];
export type Answer = Claim["responses"][number];

const colours: Readonly<Record<Answer["disposition"], string>> = {
  accept: "hue-0",
  reject: "hue-1",
  refine: "hue-2",
  "owner-decision": "plain",
};

export const feedbackOn = ({ feedback }: Shown, { id }: Claim): NonNullable<Shown["feedback"]>[number] | undefined =>
  feedback?.findLast(({ claimId }) => claimId === id);

export const Disposition = ({ answer }: { answer: Answer }): VNode => (
  <span class={`chip ${colours[answer.disposition]}`}>{dispositionWords[answer.disposition]}</span>
);

export const Grounds = ({ answer: { reason, sources } }: { answer: Answer }): VNode => (
  <>
    <Markdown text={reason} />
    {sources?.length ? <p class="muted small">Sources: {shown(sources.join("; "))}</p> : null}
  </>
);

function fateOf(record: Shown, claim: Claim): [string, Colour] {
  if (claim.unresolved) return ["unresolved", "dissent"];
  const fallback = record.status === "open" ? "not yet" : record.erased ? "not left open" : "no verdict";
  return [feedbackOn(record, claim)?.verdict ?? fallback, "plain"];
}

export function ClaimMatrix({ record }: { record: Shown }): VNode | null {
  const { claims, members, agreements } = record;
  if (claims.length === 0 && !agreements?.length) return null;
  return (
    <Card title="Claim matrix">
      <Points label="Agreed" texts={agreements} />
      {claims.length > 0 && (
        <table class="ledger">
          <thead>
            <tr>
              {["Claim", ...members.map(({ id }) => id), "The chair"].map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {claims.map((claim, place) => {
              const [fate, colour] = fateOf(record, claim);
              const feedback = feedbackOn(record, claim);
              return (
                <tr key={place}>
                  <th scope="row">
                    <p class="meta">
                      {claim.id && <Plain text={claim.id} />}
                      <span>{claim.kind}</span>
                      {!claim.material && <span>not material</span>}
                    </p>
                    <Markdown text={claim.text} />
                    {claim.why && (
                      <div class="muted">
                        <Markdown text={claim.why} />
                      </div>
                    )}
                  </th>
                  {members.map(({ id }) => {
                    const answers = claim.responses.filter(({ advisor }) => advisor === id);
                    return (
                      <td key={id} data-label={id}>
                        {answers.length === 0 && <span class="muted">no answer</span>}
                        {answers.map((answer) => (
                          <div key={answer.pass} class="stack">
                            <p>
                              <Disposition answer={answer} /> <span class="muted small">pass {answer.pass}</span>
                            </p>
                            <Grounds answer={answer} />
                          </div>
                        ))}
                      </td>
                    );
                  })}
                  <td data-label="The chair">
                    <div class="stack">
                      <p>
                        <Chip colour={colour}>{fate}</Chip>
                      </p>
                      {feedback && <Markdown text={feedback.reason} />}
                    </div>
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      )}
    </Card>
  );
}
