import type { ComponentChildren, VNode } from "preact";
import { counted } from "../../src/projections/blocks.js";
import { costWords, originWords } from "../../src/projections/present.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { gist } from "../../src/projections/visible.js";
import { Time } from "../parts.js";
import { linkTo } from "../route.js";
import { isAdvice } from "../standing.js";
import { Markdown } from "../text/markdown.js";
import { Plain, shown } from "../text/plain.js";

const LONG_QUESTION = 300;

export function Heading({ record, evidence }: { record: ConsultationRecord; evidence: ComponentChildren }): VNode {
  const { protocol, question, context, riskTier, runId, origin, erased } = record;
  const advisory = isAdvice(protocol);
  const title = question ?? (erased ? null : "(no question recorded)");
  const long = title !== null && title.length > LONG_QUESTION;

  return (
    <header class="heading">
      <div class="top">
        <p class="meta">
          <span>{advisory ? protocol : `${protocol ?? "no"} council`}</span>
          <Time at={record.convenedAt} />
          {record.convenedBy && <span>by {record.convenedBy}</span>}
          {protocol && !advisory && <span>{counted(record.rounds, "round")}</span>}
          {(record.rounds > 0 || record.cost.usd !== null) && <span>{costWords(record)}</span>}
        </p>
        {evidence}
      </div>
      <h1>
        <Plain text={long ? gist(title, LONG_QUESTION) : title} />
      </h1>
      <div class="tags">
        {riskTier && <a href={linkTo(undefined, { tier: riskTier })}>risk tier {riskTier}</a>}
        {runId && <a href={linkTo(undefined, { run: runId })}>run {runId}</a>}
        {Object.entries(record.tags).map((tag) => (
          <a key={tag[0]} href={linkTo(undefined, { tag: tag.join("=") })}>
            {tag.join("=")}
          </a>
        ))}
        {record.files?.map((name) => (
          <span key={name} class="file">
            <Plain text={name} />
          </span>
        ))}
        {(context || long) && (
          <details>
            <summary>{long ? "The whole question" : "Context"}</summary>
            {long && <Plain text={title} />}
            {context && <Markdown text={context} />}
          </details>
        )}
      </div>
      {erased && <p class="notice plain">This thread's text was erased. Who, when, the counts and the gate remain.</p>}
      {origin && (
        <p class="notice plain">
          {shown(originWords(record) ?? "")}{" "}
          {origin.kind === "fork" && <a href={linkTo(origin.parent, { at: origin.seq })}>Open the parent there</a>}
        </p>
      )}
    </header>
  );
}
