import { useLayoutEffect } from "preact/hooks";
import { recall, remember } from "./tab-storage.js";

interface Place {
  readonly href: string;
  readonly top: number;
  /** The link of the row that had the focus. */
  readonly row: string | undefined;
}

// The browser would restore the scroll before the page has its content.
history.scrollRestoration = "manual";

export const listHref = (): string => recall<Place>("list")?.href ?? "#/";

const here = (href: string, row?: string): Place => ({ href, top: scrollY, row });

/** Brings the reader back to the same row of the list, after a visit to a thread or a reload. */
export function useListPlace(href: string, loaded: boolean): void {
  useLayoutEffect(() => {
    if (!loaded) return;
    const place = recall<Place>("list");
    let row = place?.href === href ? place.row : undefined;
    if (place?.href === href) {
      scrollTo(0, place.top);
      [...document.querySelectorAll<HTMLAnchorElement>("a.row")].find(({ hash }) => hash === row)?.focus();
    }
    const note = (event?: Event): void => {
      const target = event?.target instanceof Element ? event.target : undefined;
      row = target?.closest<HTMLAnchorElement>("a.row")?.hash ?? row;
      remember("list", here(href, row));
    };
    const ending = new AbortController();
    for (const type of ["scroll", "focusin", "click", "pagehide"]) addEventListener(type, note, ending);
    note();
    return () => ending.abort();
  }, [href, loaded]);
}

/** A thread opens at its top, unless it is being reloaded. */
export function useThreadPlace(): void {
  useLayoutEffect(() => {
    const place = recall<Place>("thread");
    remember("thread", undefined);
    scrollTo(0, place?.href === location.hash ? place.top : 0);
    const note = (): void => remember("thread", here(location.hash));
    addEventListener("pagehide", note);
    return () => removeEventListener("pagehide", note);
  }, []);
}
