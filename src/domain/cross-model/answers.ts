import { listed, quoted, refuse } from "../errors.js";
import { caseless, spaceless } from "../normalized.js";
import { said, type Transcript } from "../thread.js";
import type { Brief } from "./schemas.js";
import { answerOf, type Council, type Turn } from "./standing.js";

export function optionIndex(transcript: Transcript, answer: string): number {
  const options = said<Brief>(transcript, 0).options ?? [];
  const exact = options.indexOf(answer);
  if (exact >= 0) return exact;
  const key = caseless(answer);
  return options.findIndex((option) => caseless(option) === key);
}

/** By payload. Each new answer is compared with all before it, and folding a long text takes far longer than that. */
const keys = new WeakMap<object, string>();

function keyOf(thread: Council, transcript: Transcript, turn: Turn): string {
  const data = said(transcript, turn.seq);
  const key = keys.get(data) ?? spaceless(answerOf(thread, transcript, turn) ?? "");
  keys.set(data, key);
  return key;
}

/** An option's index; or in free text the position of an earlier, equal answer. */
export function knownPosition(
  thread: Council,
  transcript: Transcript,
  answer: string,
  path: string,
): number | undefined {
  if (thread.brief.options > 0) {
    const index = optionIndex(transcript, answer);
    if (index >= 0) return index;
    const options = listed((said<Brief>(transcript, 0).options ?? []).map(quoted));
    refuse("INVALID_ANSWER", `${quoted(answer)} is not an option. Answer with one of ${options}.`, path);
  }
  const key = spaceless(answer);
  if (key === "") refuse("INVALID_COMMAND", `${path} is blank. Give an answer, or null to abstain.`, path);
  const same = [...thread.proposals, ...thread.critiques].find((turn) => keyOf(thread, transcript, turn) === key);
  return same?.facts.position ?? undefined;
}

export function positionOf(
  thread: Council,
  transcript: Transcript,
  answer: string | null,
  path: string,
): number | null {
  if (answer === null) return null;
  const taken = (): number[] => [...thread.proposals, ...thread.critiques].map(({ facts }) => facts.position ?? -1);
  return knownPosition(thread, transcript, answer, path) ?? Math.max(-1, ...taken()) + 1;
}
