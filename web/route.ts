import { useEffect, useState } from "preact/hooks";

/** The address holds all that a page shows, so any view can be shared as a link. */
export interface Route {
  readonly threadId: string | undefined;
  readonly asking?: boolean;
  readonly query: URLSearchParams;
}

export type Changes = Record<string, string | readonly string[] | number | undefined>;

export const ASK_HREF = "#/ask";

function currentRoute(): Route {
  const [, threadId, query] = /^#\/(?:threads\/(\w[^?]*))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  return { threadId, asking: location.hash === ASK_HREF, query: new URLSearchParams(query) };
}

function changed(query: URLSearchParams, changes: Changes): URLSearchParams {
  const next = new URLSearchParams(query);
  for (const [name, value] of Object.entries(changes)) {
    next.delete(name);
    for (const one of [value ?? []].flat()) if (one !== "") next.append(name, String(one));
  }
  return next;
}

export const hrefOf = ({ threadId, query }: Route): string =>
  `#/${threadId ? `threads/${threadId}` : ""}${query.size > 0 ? `?${query}` : ""}`;

export const linkTo = (threadId: string | undefined, changes: Changes = {}): string =>
  hrefOf({ threadId, query: changed(new URLSearchParams(), changes) });

/** The route, and a way to change its query that adds nothing to the browser's history. */
export function useRoute(): [Route, (changes: Changes) => void] {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  const change = (changes: Changes): void => {
    const { threadId, query } = currentRoute();
    const next = { threadId, query: changed(query, changes) };
    setRoute(next);
    history.replaceState(null, "", hrefOf(next));
  };
  return [route, change];
}
