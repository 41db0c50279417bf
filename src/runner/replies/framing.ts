/**
 * What stands around a reply's object, from the surest to the least sure.
 * - `alone`: nothing, or only words that offer it as the model's own, such as "Here is my answer:".
 * - `offered`: prose comes first, and then such words.
 * - `last`: finished prose comes first, and the object ends the reply.
 * - `amid`: prose follows it, disowns it, or leads into it without saying whose it is.
 * - `quoted`: it is part of a sentence, or is said to be someone else's.
 */
export type Framing = "alone" | "offered" | "last" | "amid" | "quoted";

const WRAPPING = /`{1,3}(?:json5?|jsonc|js|javascript)?|<\/?(?:answer|reply|response|output|json)>/gi;
const NEARBY = 300;

// Only these count as the model's own, so words in any other form or language err towards asking again.
const OWN_LEAD_IN =
  /^(?:(?:sure|ok|okay|so|therefore|after review),? )?(?:here(?: it is| you go)?|(?:here(?: is|'s) )?(?:my |the )?(?:final )?(?:json )?(?:answer|reply|response|vote|verdict|view|review|json|object)(?: in json| \{\w+\})?(?: is)?|i(?:'ll| will| am|'m)? (?:vote|answer|respond|reply|going|go)(?: with)?(?: the following| as follows)?)[:.]?$/i;
const REPORTED =
  /\b(?:sa(?:ys?|id)|wr(?:ote|ites)|reads|with|contains|shows|has|return(?:s|ed)|answered|replied|gave|example|quot\w+)(?: this| the following)?:$/i;
const DISOWNS =
  /(?:\b(?:not|never|cannot|refuse)|n't)(?: \w+){0,2} (?:send|say|give|submit|sign|endorse|vote|answer|reply|mine)\b|\b(?:wants?|asks?|asked|tells?|told) me\b/i;
const COURTESY = /^[.!]?\s*(?:(?:thanks|thank you|(?:i )?hope (?:this|that) helps)[.!]?)?$/i;

export const withoutWrapping = (text: string): string => text.replace(WRAPPING, "");

export function framingOf(textBefore: string, textAfter: string): Framing {
  const [before, after] = [textBefore, textAfter].map((text) => withoutWrapping(text).replace(/[*#[\]]/g, "")) as [
    string,
    string,
  ];
  const near = before.trimEnd().slice(-NEARBY).replaceAll("’", "'");
  const leadIn = (near.split(/\n|(?<=[.!?]) /).at(-1) as string).trim();
  const isOwn = OWN_LEAD_IN.test(leadIn);
  const isLast = COURTESY.test(after.trim().slice(0, NEARBY));
  if (isOwn && isLast) return before.trim().length === leadIn.length ? "alone" : "offered";
  if (isOwn) return "amid";

  const restOfLine = (after.slice(0, NEARBY).split("\n", 1)[0] as string).trim();
  const startsLine =
    leadIn === "" || /\n[ \t]*$/.test(before.slice(-NEARBY)) || /```\w*\s?$/.test(textBefore.slice(-20));
  const inSentence = startsLine
    ? /^[,;\p{Ll}]/u.test(restOfLine)
    : !/[:：]$/.test(leadIn) || !/^$|^[.!]?\s*(thank|$)/i.test(restOfLine);
  if (inSentence || REPORTED.test(leadIn)) return "quoted";
  if (!isLast || DISOWNS.test(near)) return "amid";
  return leadIn === "" ? "alone" : /[.!。]$/.test(leadIn) ? "last" : "amid";
}
