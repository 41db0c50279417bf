import type { VNode } from "preact";
import { percent } from "../../src/projections/blocks.js";
import { Markdown } from "./markdown.js";
import { Plain, shown } from "./plain.js";

// Stored payloads have their keys in alphabetical order. A reader wants the conclusion first, and its reasons next.
const FIRST =
  `id claimId label target question task answer revisedAnswer recommendation verdict decision disposition stance
  issue change claim assumption text level confidence changedMind residualDissent rationale reason why getsRight
  strongestObjection context options`.split(/\s+/);
const VERBATIM = new Set("id claimId decision action options sources draft artifact".split(" "));
const MOST_ITEMS = 200;

const rankOf = (key: string): number => (key === "call" ? Infinity : FIRST.includes(key) ? FIRST.indexOf(key) : 1000);
const labelOf = (key: string): string => shown(key.replace(/(?<=[a-z])(?=[A-Z])|_/g, " ").toLowerCase());
const isEmpty = (value: unknown): boolean => typeof value === "object" && Object.keys(value ?? {}).length === 0;

const isFile = (value: unknown): value is { name: string; text: string } =>
  Object.keys(value as object)
    .sort()
    .join() === "name,text";

function absenceWords(name: string, value: unknown): string {
  if (value === null && /answer/i.test(name)) return "abstains";
  return value === null && /cost|usd|tokens|confidence|^(?:input|output|thinking|model)$/i.test(name)
    ? "unknown"
    : "none";
}

/** `aliases` names the member behind each anonymous label. */
type Aliases = ReadonlyMap<string, string>;

function Value({ name, value, aliases }: { name: string; value: unknown; aliases: Aliases }): VNode {
  if (typeof value === "string") {
    if (!aliases.has(value)) return VERBATIM.has(name) ? <Plain text={value} /> : <Markdown text={value} />;
    return (
      <>
        {value} <span class="muted">({aliases.get(value)})</span>
      </>
    );
  }
  if (typeof value === "boolean") return <>{value ? "yes" : "no"}</>;
  if (typeof value === "number") return <>{name === "confidence" && value <= 1 ? percent(value) : value}</>;
  if (isEmpty(value)) return <span class="muted">{absenceWords(name, value)}</span>;
  if (Object.keys(value as object).length > MOST_ITEMS) return <Plain text={JSON.stringify(value)} />;
  if (name === "files" && isFile(value)) return <pre>{shown(`${value.name}\n\n${value.text}`)}</pre>;
  if (!Array.isArray(value)) return <Fields value={value as object} aliases={aliases} />;
  if (value.length === 1 && typeof value[0] === "string")
    return <Value name={name} value={value[0]} aliases={aliases} />;
  return (
    <ul class={value.some((item) => typeof item === "object") ? "nested" : undefined}>
      {value.map((item, place) => (
        <li key={place}>
          <Value name={name} value={item} aliases={aliases} />
        </li>
      ))}
    </ul>
  );
}

/** Any payload or packet, with the fields that the engine does not know as well. */
export function Fields({ value, aliases }: { value: object; aliases: Aliases }): VNode {
  const entries = Object.entries(value).sort(([a], [b]) => rankOf(a) - rankOf(b));
  return (
    <dl class="fields">
      {entries.map(([name, field]) => (
        <div key={name}>
          <dt>{labelOf(name)}</dt>
          <dd>
            <Value name={name} value={field} aliases={aliases} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
