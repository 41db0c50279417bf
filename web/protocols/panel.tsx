import type { ComponentChildren, VNode } from "preact";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { fold } from "../../src/domain/thread.js";
import { CHAIR } from "../../src/domain/vocabulary.js";
import { cautions, findings } from "../../src/projections/panel/blocks.js";
import { inPlainWords, RELAYED_WORDS, skipInWords } from "../../src/projections/wording.js";
import { Earlier, Later } from "../ask/conversation.js";
import { type Draft, useDrafts } from "../ask/drafts.js";
import { Card, Chip, LabelKey, Points } from "../parts.js";
import { Excerpt } from "../text/excerpt.js";
import { Markdown } from "../text/markdown.js";
import { shown } from "../text/plain.js";
import type { AdviceProps, AdviceView, RecordOf } from "./view.js";

type Shown = RecordOf<"panel">;

const labelsIn = ({ answers }: Shown): Map<string, string> =>
  new Map(answers.map(({ member, label }) => [member, label]));

/** A turn that is owed. Its text is set apart, since the ledger may never hold it. */
function Unrecorded({ draft }: { draft: Draft | undefined }): VNode {
  const state = draft?.state === "retrying" ? "Trying again" : draft?.state === "asking" ? "Thinking" : "Waiting";
  const abandoned = draft?.state === "failed" || draft?.state === "skipped" || draft?.state === "stopped";
  return draft?.text && !abandoned ? (
    <div class="draft busy" aria-busy="true">
      <p class="small">Still being written, and not yet recorded</p>
      <div class="tail">
        <Markdown text={draft.text} />
      </div>
    </div>
  ) : (
    <p class="muted">
      {state}…{draft?.detail && ` ${shown(draft.detail)}`}
    </p>
  );
}

function Member({ record, id, draft }: { record: Shown; id: string; draft: Draft | undefined }): VNode {
  const own = record.answers.find(({ member }) => member === id);
  const owes = record.waitingFor.includes(id);
  const lost = record.skipped.find(({ member }) => member === id);
  const aside = own && (owes ? <Chip colour="busy">reviewing</Chip> : <span class="muted small">{own.label}</span>);
  return (
    <Card title={id} aside={aside}>
      {own ? (
        <div class="recorded stack">
          <Excerpt text={own.answer} />
        </div>
      ) : owes ? (
        <Unrecorded draft={draft} />
      ) : (
        <p class="muted">{lost ? shown(skipInWords(lost)) : "It gave no answer."}</p>
      )}
    </Card>
  );
}

function Ranking({ record: { ranking } }: { record: Shown }): VNode | null {
  const ranked = ranking.filter(({ meanRank }) => meanRank !== null);
  return ranked.length === 0 ? null : (
    <Card title="Ranking by peers" aside={<span class="muted small">mean rank, where 1 is best</span>}>
      <ol class="ranking">
        {ranked.map(({ member, meanRank, rankedBy }) => (
          <li key={member}>
            <b>{member}</b> {meanRank?.toFixed(2)} <span class="muted small">from {rankedBy}</span>
          </li>
        ))}
      </ol>
    </Card>
  );
}

const Cautions = ({ record }: { record: Shown }): ComponentChildren =>
  [...cautions(record), ...(record.relayed ? [RELAYED_WORDS] : [])].map((caution) => (
    <p key={caution} class="notice caution">
      {caution}
    </p>
  ));

function Answer({ record, draft }: { record: Shown; draft?: Draft | undefined }): VNode | null {
  const { answer, answerBy, erased, status, waitingFor } = record;
  if (status === "open" && !waitingFor.includes(CHAIR)) return null;
  const author = answerBy ? `by ${answerBy}` : (answer || erased) && "merged by the chair";
  return (
    <Card title="Answer" kind="final" aside={<span class="muted small">{author}</span>}>
      {status === "open" ? (
        <Unrecorded draft={draft} />
      ) : answer || erased ? (
        <Markdown text={answer} />
      ) : (
        <p class="muted">
          None.{" "}
          {shown(
            record.skipped
              .filter(({ member }) => !member)
              .map(skipInWords)
              .join(" "),
          )}
        </p>
      )}
      {findings(record).map(([heading, points]) => (
        <Points key={heading} label={heading} texts={points} />
      ))}
      <Points label="Notes" texts={record.notes.map((note) => inPlainWords("panel", note))} />
      <LabelKey labels={labelsIn(record)} usedIn={[answer, findings(record)]} />
    </Card>
  );
}

const answerInBrief = (record: Shown): VNode => (
  <>
    <Cautions record={record} />
    {record.status === "open" ? <p class="muted">Not answered yet.</p> : <Answer record={record} />}
  </>
);

function Panel({
  record,
  events,
  present,
  mayAsk,
  children,
}: AdviceProps & { record: Shown; events: readonly LedgerEvent[] }): VNode {
  const { threadId, status } = record;
  const drafts = useDrafts(present && status === "open" && fold(events).brief?.run ? threadId : undefined);
  return (
    <>
      <Cautions record={record} />
      <div class="controls">{children}</div>
      <div class="answers">
        {record.members.map(({ id }) => (
          <Member key={id} record={record} id={id} draft={drafts.get(id)} />
        ))}
      </div>
      <Ranking record={record} />
      <Answer record={record} draft={drafts.get(CHAIR)} />
      {present && status !== "open" && (
        <Later record={record} brief={events[0]?.data} mayAsk={mayAsk} answerOf={answerInBrief} />
      )}
    </>
  );
}

export const panelView = (record: Shown, events: readonly LedgerEvent[]): AdviceView => ({
  labels: labelsIn(record),
  earlier: record.follows && <Earlier follows={record.follows} answerOf={answerInBrief} />,
  advice: (props) => <Panel {...props} record={record} events={events} />,
});
