import type { VNode } from "preact";
import { ERASED } from "../../src/projections/blocks.js";
import { gist, visible } from "../../src/projections/visible.js";
import { markup, textOf } from "./markup.js";

/** With control and bidirectional characters as escapes, so that text cannot be made to read as something else. */
export const shown = (text: string): string => text.replace(/[^\t\r\n]+/g, visible);

/** Text letter for letter, for what a person rules on: questions, answers and actions. `null` is erased text. */
export const Plain = ({ text }: { text: string | null }): VNode =>
  text === null ? (
    <span class="erased">{ERASED}</span>
  ) : (
    <bdi class={text.includes("\n") ? "verbatim lines" : "verbatim"}>{shown(text)}</bdi>
  );

/** The start of an answer on one line, without the marks of its headings and bold type, which are noise here. */
export function preview(text: string, width: number): string {
  const start = text.slice(0, width * 4);
  return gist(/\*\*|^#/m.test(start) ? textOf(markup(start) ?? start) : text, width);
}
