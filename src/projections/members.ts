import { isSeated, type Thread } from "../domain/thread.js";
import type { CommonRecord } from "./common-schema.js";

export const membersOf = (thread: Thread): CommonRecord["members"] =>
  (thread.brief?.roster ?? []).map(({ id, ...seat }) => ({
    id,
    state: isSeated(thread, id) ? "seated" : "skipped",
    ...seat,
  }));

/** The model behind each member, as far as its turns name one. */
function modelsHeard(thread: Thread): Map<string, string> {
  const models = new Map<string, string>();
  for (const { actor, tokens } of thread.proposals) if (tokens?.model) models.set(actor, tokens.model);
  return models;
}

export const hasRepeats = (names: readonly string[]): boolean => new Set(names).size < names.length;

export const holding = (notes: Record<string, unknown>): string[] => Object.keys(notes).filter((note) => notes[note]);

export const sharesModel = (thread: Thread): boolean => hasRepeats([...modelsHeard(thread).values()]);

export function chairIsMember(thread: Thread): boolean {
  const chairs = thread.syntheses.flatMap(({ tokens }) => tokens?.model ?? []);
  return chairs.length > 0 && [...modelsHeard(thread).values()].some((model) => chairs.includes(model));
}
