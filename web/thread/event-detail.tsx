import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { CHAIR } from "../../src/domain/vocabulary.js";
import type { Seen } from "../../src/http/seen.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { dollarWords } from "../../src/projections/wording.js";
import { threadPath } from "../api.js";
import { useGet } from "../loading.js";
import { Alert, Choices, type Colour, LabelKey, Time } from "../parts.js";
import { Fields } from "../text/fields.js";
import { Plain, shown } from "../text/plain.js";
import { describeEvent, isTurn, senderWords } from "./event-words.js";

interface Props {
  readonly record: ConsultationRecord;
  readonly event: LedgerEvent;
  readonly round: string | undefined;
  readonly labels: ReadonlyMap<string, string> | undefined;
  readonly children: ComponentChildren;
}

const fidelity: Readonly<Record<Seen["prompt"] | "imported", readonly [Colour, string, string]>> = {
  matches: ["good", "Exact.", "This prompt has the hash that was recorded with the turn."],
  unrecorded: ["plain", "Reconstructed.", "The engine offered this task. Nothing records what was really sent."],
  differs: [
    "caution",
    "Reconstructed.",
    "The turn recorded another hash, so the prompt that was sent was not this one.",
  ],
  imported: [
    "caution",
    "Reconstructed.",
    "Another tool ran this turn, with prompts of its own that were not imported.",
  ],
};

function WhatItSaw({ record, event, labels }: Pick<Props, "record" | "event" | "labels">): VNode {
  const { value, error, stale } = useGet<Seen>(`${threadPath(event.threadId)}/events/${event.seq}/task`);
  const [form, setForm] = useState<"Packet" | "Prompt">("Packet");
  if (stale || !value) return stale ? <p class="muted">Loading…</p> : <Alert message={error} />;
  const imported = record.origin?.kind === "import" && value.prompt !== "matches";
  const [colour, verdict, meaning] = fidelity[imported ? "imported" : value.prompt];
  return (
    <>
      <div class={`notice ${colour} fidelity`}>
        <p>
          <b>{verdict}</b> {meaning}
        </p>
        <Choices label="Form" names={["Packet", "Prompt"]} chosen={form} choose={(name) => setForm(name)} />
      </div>
      {form === "Prompt" ? (
        <pre>{shown(value.task.prompt)}</pre>
      ) : (
        <Fields value={value.task.packet} aliases={new Map()} />
      )}
      <LabelKey labels={labels} usedIn={value.task.packet} />
    </>
  );
}

function WhatItSaid({ labels, event: { data } }: Pick<Props, "event" | "labels">): VNode {
  if (!data) return <Plain text={null} />;
  if (Object.keys(data).length === 0) return <p class="muted">It added no words. The engine worked out the result.</p>;
  return (
    <>
      <Fields value={data} aliases={new Map([...(labels ?? [])].map(([member, label]) => [label, member]))} />
      <LabelKey labels={labels} usedIn={data} />
    </>
  );
}

export function EventDetail({ record, event, round, labels, children }: Props): VNode {
  const { actor, kind, t, tokens, facts } = event;
  const [chosen, setChosen] = useState(0);
  const saw = `What did ${kind === "council_synthesis" ? `the ${CHAIR}` : "this member"} see?`;
  const tabs = ["What was said", saw, "Raw event"];
  const offered = isTurn(event) && !record.erased ? tabs : tabs.filter((tab) => tab !== saw);
  const tab = offered.find((name) => name === tabs[chosen]) ?? (tabs[0] as string);
  const counts = (["input", "output", "thinking"] as const).flatMap((name) =>
    tokens?.[name] === undefined ? [] : `${tokens[name].toLocaleString("en")} ${name}`,
  );

  return (
    <section class="detail" aria-label="Event detail" tabIndex={-1}>
      {children}
      <h3>
        <b>{actor}</b> {describeEvent(event)} {round && <span class="muted">· {round}</span>}
      </h3>
      <p class="meta">
        <Time at={t} />
        <span>{senderWords(event)}</span>
        {tokens?.model && <span>{tokens.model}</span>}
        {counts.length > 0 && <span>tokens: {counts.join(", ")}</span>}
        {isTurn(event) && <span>{dollarWords({ usd: tokens?.usd ?? null, partial: tokens?.partial ?? false })}</span>}
        {facts.supplied && <span>supplied by the importer</span>}
      </p>
      <Choices label="View" names={offered} chosen={tab} choose={(name) => setChosen(tabs.indexOf(name))} />
      {tab === saw && <WhatItSaw record={record} event={event} labels={labels} />}
      {tab === tabs[0] && <WhatItSaid labels={labels} event={event} />}
      {tab === tabs[2] && <pre>{shown(JSON.stringify(event, null, 2))}</pre>}
    </section>
  );
}
