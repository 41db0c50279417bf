import { z } from "zod";
import { checked } from "../check.js";
import type { OutcomeFacts } from "../facts.js";
import { numberKey, spaceless } from "../normalized.js";
import type { Transcript } from "../thread.js";
import { checkMember } from "../turn-order.js";
import type { Data } from "../vocabulary.js";
import { answerOf, type Council, decisionOf } from "./standing.js";

/** Longer texts are sentences, which no rule can grade unless they are equal. */
const SHORT = 200;

function plainKey(text: string): string {
  const key = spaceless(text);
  if (key.length > SHORT) return key;
  const bare = key.replace(/^[*_`"'“‘]+|[*_`"'”’.!]+$/g, "").replace("−", "-") || key;
  return numberKey(/^[+-]?\d{1,3}(,\d{3})+(\.\d+)?$/.test(bare) ? bare.replaceAll(",", "") : bare);
}

/** Whether free text says `truth`, whatever its case, spacing, emphasis or full stop. Numbers are read as numbers. */
export const says = (text: string | null, truth: string): boolean =>
  text !== null && text.length <= 2 * truth.length + SHORT && plainKey(text) === plainKey(truth);

const gradesSchema = z.looseObject({ members: z.record(z.string(), z.boolean()).nullish() });

/** What an outcome says beyond its position. These are facts, so that a study can grade an erased thread. */
export function gradesOf(thread: Council, transcript: Transcript, data: Data): OutcomeFacts {
  const members = checked(gradesSchema, data).members ?? undefined;
  for (const member of Object.keys(members ?? {})) checkMember(thread, member, "data.members");
  const { answer } = data;
  if (thread.brief.options > 0 || typeof answer !== "string") return { members };
  const turns = answer.length > SHORT ? [] : [...thread.proposals, ...thread.critiques];
  const alike = new Set(
    turns
      .filter((turn) => says(answerOf(thread, transcript, turn), answer))
      .map(({ facts }) => facts.position as number),
  );
  const synthesis = thread.syntheses.at(-1);
  const decided = synthesis !== undefined && says(decisionOf(thread, transcript, synthesis), answer);
  return { members, alike: alike.size > 0 ? [...alike] : undefined, decided: decided || undefined };
}
