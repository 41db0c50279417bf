import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { gateActions, riskTiers, statuses } from "../../src/domain/vocabulary.js";
import { useKeys } from "../keys.js";
import type { Changes } from "../route.js";

const TYPING_MS = 200;

const menus = [
  ["status", "Status", statuses],
  ["gate", "Gate", gateActions],
  ["tier", "Tier", riskTiers],
] as const;

const fields = [
  ["member", "Member or model", "text"],
  ["tag", "Tags (key=value)", "text"],
  ["run", "Run", "text"],
  ["since", "Since (UTC)", "date"],
  ["until", "Until (UTC)", "date"],
] as const;

const names = ["search", ...[...menus, ...fields].map(([name]) => name)];

/** The filters of the page's address, as the API takes them. */
export function apiFilters(query: URLSearchParams): URLSearchParams {
  const pairs = names.flatMap((name) => {
    const value = query.get(name)?.trim() ?? "";
    return (name === "tag" ? value.split(/[\s,]+/) : [value]).filter(Boolean).map((one) => [name, one]);
  });
  return new URLSearchParams(pairs);
}

export function Filters({ query, change }: { query: URLSearchParams; change(changes: Changes): void }): VNode {
  const search = useRef<HTMLInputElement>(null);
  const [expanded, setExpanded] = useState(false);
  const [typed, setTyped] = useState<Changes>({});
  useKeys({ "/": () => search.current?.focus() });

  const apply = (changes: Changes): void => {
    change({ ...typed, ...changes });
    setTyped({});
  };
  useEffect(() => {
    if (Object.keys(typed).length === 0) return;
    const timer = setTimeout(() => apply({}), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const bound = (name: string): { value: string | number; onInput(event: Event): void } => ({
    value: typed[name] ?? query.get(name) ?? "",
    onInput: ({ target }) => setTyped({ ...typed, [name]: (target as HTMLInputElement).value }),
  });
  const inUse = fields.some(([name]) => query.has(name));

  return (
    <search class="filters">
      <div>
        <input ref={search} type="search" aria-label="Search" placeholder="Search what was said" {...bound("search")} />
        {menus.map(([name, label, options]) => (
          <select
            key={name}
            aria-label={label}
            class={query.has(name) ? "set" : undefined}
            value={query.get(name) ?? ""}
            onChange={({ currentTarget }) => apply({ [name]: currentTarget.value })}
          >
            <option value="">Any {label.toLowerCase()}</option>
            {options.map((option) => (
              <option key={option}>{option}</option>
            ))}
          </select>
        ))}
        {!inUse && (
          <button type="button" aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
            {expanded ? "Fewer filters" : "More filters"}
          </button>
        )}
        {apiFilters(query).size > 0 && (
          <button type="button" onClick={() => apply(Object.fromEntries(names.map((name) => [name, undefined])))}>
            Clear
          </button>
        )}
      </div>
      {(expanded || inUse) && (
        <div onFocusIn={() => setExpanded(true)}>
          {fields.map(([name, label, type]) => (
            <label key={name}>
              {label}
              <input type={type as "text"} {...bound(name)} />
            </label>
          ))}
        </div>
      )}
    </search>
  );
}
