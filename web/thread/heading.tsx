import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { z } from "zod";
import { messageOf } from "../../src/domain/errors.js";
import type { shapes } from "../../src/http/shapes.js";
import { counted } from "../../src/projections/blocks.js";
import { costWords, originWords } from "../../src/projections/present.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { gist } from "../../src/projections/visible.js";
import { request, threadPath } from "../api.js";
import { useGet } from "../loading.js";
import { Alert, Chip, Time } from "../parts.js";
import { linkTo } from "../route.js";
import { Markdown } from "../text/markdown.js";
import { Plain } from "../text/plain.js";

const LONG_QUESTION = 300;

type Check = z.infer<(typeof shapes)["Check"]>;

const checkWords = ({ events, sealed }: Check): string =>
  `The server checked each event's hash, text and schema, and the chain. A signed checkpoint covered ${sealed} of ${counted(events, "event")}. To check without trusting the server, download the evidence.`;

async function saveBundle(threadId: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(`${threadPath(threadId)}/bundle`)).blob());
  Object.assign(document.createElement("a"), { href, download: `${threadId}.bundle.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function Faults({ problems }: Check): VNode {
  return (
    <div class="notice bad" role="alert">
      <b>This thread does not verify. Do not rely on what this page shows.</b>
      <ul>
        {problems.slice(0, 10).map(({ seq, message }, place) => (
          <li key={place}>{seq === null ? message : `Event ${seq}: ${message}`}</li>
        ))}
      </ul>
    </div>
  );
}

export function Heading({ record }: { record: ConsultationRecord }): VNode {
  const { threadId, protocol, question, context, riskTier, runId, origin, erased } = record;
  const check = useGet<Check>(`${threadPath(threadId)}/verify`, record.head);
  const [failure, setFailure] = useState<string | undefined>(undefined);
  const save = (): Promise<void> =>
    saveBundle(threadId).then(
      () => setFailure(undefined),
      (error) => setFailure(messageOf(error)),
    );
  const title = question ?? (erased ? null : "(no question recorded)");
  const long = title !== null && title.length > LONG_QUESTION;

  return (
    <header class="heading">
      <div class="top">
        <p class="meta">
          <span>{protocol ? `${protocol} council` : "no council"}</span>
          <Time at={record.convenedAt} />
          {protocol && <span>{counted(record.rounds, "round")}</span>}
          {record.rounds > 0 && <span>{costWords(record)}</span>}
        </p>
        <div class="evidence">
          {check.error ? <Chip colour="caution">Not checked</Chip> : !check.value && <Chip>Checking…</Chip>}
          {!check.error && check.value && (
            <span title={checkWords(check.value)}>
              <Chip colour={check.value.ok ? "good" : "bad"}>{check.value.ok ? "Verified" : "Does not verify"}</Chip>
            </span>
          )}
          <button type="button" class="quiet" onClick={save}>
            Download evidence
          </button>
        </div>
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
        {(context || long) && (
          <details>
            <summary>{long ? "The whole question" : "Context"}</summary>
            {long && <Plain text={title} />}
            {context && <Markdown text={context} />}
          </details>
        )}
      </div>
      {check.value?.ok === false && <Faults {...check.value} />}
      <Alert message={failure ?? check.error} />
      {erased && <p class="notice plain">This thread's text was erased. Who, when, the counts and the gate remain.</p>}
      {origin && (
        <p class="notice plain">
          {originWords(record)}{" "}
          {origin.kind === "fork" && <a href={linkTo(origin.parent, { at: origin.seq })}>Open the parent there</a>}
        </p>
      )}
    </header>
  );
}
