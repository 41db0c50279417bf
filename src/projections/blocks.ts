export type Tone = "good" | "caution" | "bad";

/** A document for people, before it is set for a terminal or in Markdown. Any text in it may be untrusted. */
export type Block =
  | { readonly kind: "title" | "heading" | "aside" | "item"; readonly text: string }
  | { readonly kind: "fact"; readonly label: string; readonly text: string; readonly tone?: Tone | undefined }
  | { readonly kind: "quote"; readonly by: string; readonly text: string }
  | { readonly kind: "table"; readonly rows: readonly (readonly string[])[] };

type Maybe = string | null | undefined | false;

export const ERASED = "(erased)";

export const fact = (label: string, text: Maybe, tone?: Tone): Block[] =>
  text ? [{ kind: "fact", label, text, tone }] : [];
export const quote = (by: string, text: Maybe): Block[] => (text ? [{ kind: "quote", by, text }] : []);
export const items = (texts: readonly Maybe[]): Block[] =>
  texts.flatMap((text): Block[] => (text ? [{ kind: "item", text }] : []));
export const table = (head: readonly string[], rows: readonly (readonly string[])[]): Block[] =>
  rows.length > 0 ? [{ kind: "table", rows: [head, ...rows] }] : [];

/** A heading, unless nothing stands under it. */
export function section(heading: string, ...parts: readonly Block[][]): Block[] {
  const blocks = parts.flat();
  return blocks.length > 0 ? [{ kind: "heading", text: heading }, ...blocks] : [];
}

export const percent = (share: number | null): string =>
  share === null ? "confidence unknown" : `${Number((share * 100).toFixed(1))}%`;
export const counted = (count: number, noun: string): string =>
  `${String(count).replace(/\B(?=(?:\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;
