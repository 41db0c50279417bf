import { EMPTY, type Reading, TRUNCATED } from "./read.js";

const OPENS_REASONING = /^\s*<think(?:ing)?>/i;
const ENDS_REASONING = /<\/think(?:ing)?>/i;

/** A reply that is one field's text: all of it but the reasoning at its start. */
export function readPlainReply(text: string, field: string): Reading {
  const opened = OPENS_REASONING.test(text);
  // Some servers put the opening tag in the prompt. Then only a closing tag on a line of its own, outside code, counts.
  const end = (opened ? ENDS_REASONING : /^<\/think(?:ing)?>$/im).exec(text);
  if (opened && !end) return TRUNCATED;
  const reasoned = end && (opened || !/```|<think/i.test(text.slice(0, end.index)));
  const answer = (reasoned ? text.slice(end.index + end[0].length) : text).trim();
  return answer === "" ? EMPTY : { data: { [field]: answer }, bare: !reasoned };
}

/** Passes on the pieces of a plain reply as they come, without the reasoning or blank space at its start. */
export function afterReasoning(onText: (text: string) => void): (piece: string) => void {
  let [held, state] = ["", "start" as "start" | "reasoning" | "answer"];
  return (piece) => {
    if (state === "answer") return onText(piece);
    held = (held + piece).trimStart();
    if (state === "start" && OPENS_REASONING.test(held)) state = "reasoning";
    if (state === "reasoning") {
      const end = ENDS_REASONING.exec(held);
      held = end ? held.slice(end.index + end[0].length).trimStart() : held.slice(-12);
      if (!end) return;
      state = "start";
    }
    if ("<thinking>".startsWith(held.toLowerCase())) return;
    state = "answer";
    onText(held);
  };
}
