import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { gateActions, riskTiers, statuses } from "../../src/domain/vocabulary.js";
import { useKeys } from "../keys.js";
import type { Changes } from "../route.js";
import { apiFilters, filterNames, isWholeTag, splitTags } from "./query.js";

const TYPING_MS = 200;
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const asNamed = (values: readonly string[]): Record<string, string> => Object.fromEntries(values.map((v) => [v, v]));

const menus = [
  ["awaiting", "Ruling", { true: "awaits a ruling", false: "awaits none" }],
  ["unresolved", "Outcome", { true: "no outcome yet", false: "none to record" }],
  ["status", "Status", asNamed(statuses)],
  ["gate", "Gate", asNamed(gateActions)],
  ["tier", "Tier", asNamed(riskTiers)],
] as const;

const fields = [
  ["member", "Member or model", "text"],
  ["tag", "Tags (key=value, …)", "text"],
  ["run", "Run", "text"],
  ["since", `Since (${zone})`, "date"],
  ["until", `Until (${zone})`, "date"],
] as const;

export function Filters({ query, change }: { query: URLSearchParams; change(changes: Changes): void }): VNode {
  const search = useRef<HTMLInputElement>(null);
  const [expanded, setExpanded] = useState(false);
  // The field in use keeps its own text, which the address would tidy under the reader's hands.
  const [typed, setTyped] = useState<{ name: string; text: string } | undefined>(undefined);
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);
  useKeys({ "/": () => search.current?.focus() });
  useEffect(() => () => clearTimeout(timer.current), []);

  const apply = (changes: Changes): void => change({ ...changes, page: undefined, queue: undefined });
  const applyText = (name: string, text: string): void => {
    timer.current = undefined;
    apply({ [name]: name === "tag" ? splitTags(text) : text });
  };
  const bound = (name: string): object => ({
    value: typed?.name === name ? typed.text : query.getAll(name).join(", "),
    onInput({ target }: Event) {
      const text = (target as HTMLInputElement).value;
      setTyped({ name, text });
      clearTimeout(timer.current);
      timer.current = setTimeout(applyText, TYPING_MS, name, text);
    },
    onBlur({ target }: Event) {
      clearTimeout(timer.current);
      if (timer.current) applyText(name, (target as HTMLInputElement).value);
      setTyped(undefined);
    },
    onKeyDown(event: KeyboardEvent) {
      if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
      event.preventDefault();
      document.querySelector<HTMLElement>(".results")?.focus({ preventScroll: true });
    },
  });
  const filters = apiFilters(query);
  const inUse = fields.some(([name]) => query.has(name));
  const unlisted = filterNames.filter(
    (name) => filters.has(name) && ![["search"], ...menus, ...fields].some(([own]) => own === name),
  );
  const unfinished = query.getAll("tag").find((tag) => !isWholeTag(tag));

  return (
    <search class="filters">
      <div>
        <input ref={search} type="search" aria-label="Search" placeholder="Search what was said" {...bound("search")} />
        {menus.map(([name, label, options]) => (
          <select
            key={name}
            aria-label={label}
            class={filters.has(name) ? "set" : undefined}
            value={filters.get(name) ?? ""}
            onChange={({ currentTarget }) => apply({ [name]: currentTarget.value })}
          >
            <option value="">Any {label.toLowerCase()}</option>
            {Object.entries(options).map(([value, words]) => (
              <option key={value} value={value}>
                {words}
              </option>
            ))}
          </select>
        ))}
        {!inUse && (
          <button type="button" aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
            {expanded ? "Fewer filters" : "More filters"}
          </button>
        )}
        {(filters.size > 0 || inUse) && (
          <button type="button" onClick={() => apply(Object.fromEntries(filterNames.map((name) => [name, undefined])))}>
            Clear
          </button>
        )}
      </div>
      {(expanded || inUse) && (
        <div onFocusIn={() => setExpanded(true)}>
          {fields.map(([name, label, type]) => (
            <label key={name}>
              {label}
              <input type={type as "text"} max={type === "date" ? "9999-12-31" : undefined} {...bound(name)} />
            </label>
          ))}
        </div>
      )}
      {unlisted.length > 0 && (
        <p class="muted small">Also filtered by {unlisted.map((name) => `${name}=${query.get(name)}`).join(", ")}.</p>
      )}
      {unfinished && <p class="muted small">“{unfinished}” does not filter yet. Write a tag as key=value.</p>}
    </search>
  );
}
