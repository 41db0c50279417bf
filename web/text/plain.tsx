import type { VNode } from "preact";
import { ERASED } from "../../src/projections/blocks.js";
import { gist, visible } from "../../src/projections/visible.js";

/** With control and bidirectional characters as escapes, so that text cannot be made to read as something else. */
export const shown = (text: string): string => text.replace(/[^\t\r\n]+/g, visible);

/** Text letter for letter, for what a person rules on: questions, answers and actions. `null` is erased text. */
export const Plain = ({ text }: { text: string | null }): VNode =>
  text === null ? <span class="erased">{ERASED}</span> : <bdi class="verbatim">{shown(text)}</bdi>;

/** The start of an answer on one line. An essay loses the marks of its headings and bold type, which are noise here. */
export const preview = (text: string, width: number): string =>
  gist(text.includes("\n\n") ? text.replace(/^#+ |\*\*/gm, "") : text, width);
