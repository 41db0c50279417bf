import type { LedgerEvent } from "../domain/facts.js";
import { next } from "../domain/next.js";
import type { Task } from "../domain/task.js";
import { fold } from "../domain/thread.js";
import type { Data } from "../domain/vocabulary.js";
import type { Message } from "./call.js";

/** Fields that say who spoke, how it was run or what it cost. A model may not say these things of itself. */
const RUNNER_FIELDS = ["call", "calls", "runId", "freshContext", "modelBinding", "specialist", "rounds", "tokensSpent"];

export const withoutRunnerFields = (data: Data): Data =>
  Object.fromEntries(Object.entries(data).filter(([field]) => !RUNNER_FIELDS.includes(field)));

/** A member's earlier prompts and replies, rebuilt from the log. */
export function conversationOf(events: readonly LedgerEvent[], { actor }: Task): Message[] {
  return events.flatMap(({ kind, seq, data = {}, ...event }): Message[] => {
    if (event.actor !== actor || (kind !== "council_proposal" && kind !== "council_critique")) return [];
    const asked = next(fold(events.slice(0, seq)), events, actor)[0] as Task;
    return [
      { role: "user", text: asked.prompt },
      { role: "assistant", text: JSON.stringify(withoutRunnerFields(data)) },
    ];
  });
}
