import type { ComponentChildren, VNode } from "preact";
import { percent, type Tone } from "../src/projections/blocks.js";
import type { CommonRecord } from "../src/projections/common-schema.js";
import { Markdown } from "./text/markdown.js";

export type Colour = Tone | "dissent" | "busy" | "plain";

interface Parent {
  readonly children: ComponentChildren;
}

export const Chip = ({ colour = "plain", children }: Parent & { colour?: Colour }): VNode => (
  <span class={`chip ${colour}`}>{children}</span>
);

export const Alert = ({ message }: { message: string | undefined }): VNode | null =>
  message ? (
    <p class="notice bad" role="alert">
      {message}
    </p>
  ) : null;

export const Card = (props: Parent & { title: string; kind?: string; aside?: ComponentChildren }): VNode => (
  <section class={`card ${props.kind ?? ""}`} aria-label={props.title}>
    <header>
      <h2>{props.title}</h2>
      {props.aside}
    </header>
    {props.children}
  </section>
);

export const Labelled = ({ label, children }: Parent & { label: string }): VNode => (
  <div class="labelled">
    <h3>{label}</h3>
    {children}
  </div>
);

/** Someone's words under a label, or nothing where there are none. */
export const Passage = ({ label, text }: { label: string; text: string | null | undefined }): VNode | null =>
  text ? (
    <Labelled label={label}>
      <Markdown text={text} />
    </Labelled>
  ) : null;

export const Points = ({ label, texts }: { label: string; texts: readonly string[] | null }): VNode | null =>
  texts?.length ? (
    <Labelled label={label}>
      <ul>
        {texts.map((text, place) => (
          <li key={place}>
            <Markdown text={text} />
          </li>
        ))}
      </ul>
    </Labelled>
  ) : null;

/** One member's words. The byline is the viewer's, and nothing within the quote can look like it. */
export const Quotation = ({ by, does, children }: Parent & { by: string; does?: ComponentChildren }): VNode => (
  <div class="quotation">
    <p class="byline">
      <b>{by}</b> {does}
    </p>
    <div class="quote">{children}</div>
  </div>
);

/** Who is behind the anonymous labels that occur in some texts. */
export function LabelKey(props: { labels: ReadonlyMap<string, string> | undefined; usedIn: unknown }): VNode | null {
  const text = JSON.stringify(props.usedIn);
  const used = [...(props.labels ?? [])].filter(([, label]) => text.includes(label));
  return used.length === 0 ? null : (
    <p class="muted small">Key: {used.map(([member, label]) => `${label} is ${member}`).join(", ")}.</p>
  );
}

export function Choices<Name extends string>(props: {
  label: string;
  names: readonly Name[];
  chosen: Name;
  choose(name: Name): void;
}): VNode {
  return (
    <fieldset class="choices" aria-label={props.label}>
      {props.names.map((name) => (
        <button key={name} type="button" aria-pressed={name === props.chosen} onClick={() => props.choose(name)}>
          {name}
        </button>
      ))}
    </fieldset>
  );
}

export const confidenceWords = (confidence: CommonRecord["confidence"]): string | null =>
  confidence === null ? null : `${typeof confidence === "number" ? percent(confidence) : confidence.level} confidence`;

const timeFormat = new Intl.DateTimeFormat(undefined, {
  year: "numeric",
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
});

export const Time = ({ at }: { at: string }): VNode => (
  <time dateTime={at} title={at}>
    {timeFormat.format(new Date(at))}
  </time>
);

const INSTANT = /(\d{4}-\d\d-\d\dT[\d:.]+Z)/;

/** A sentence of the engine's, with its times in the reader's zone. */
export const Dated = ({ text }: { text: string }): VNode => (
  <>
    {text.split(INSTANT).map((part, place) => (place % 2 && Date.parse(part) ? <Time key={place} at={part} /> : part))}
  </>
);
