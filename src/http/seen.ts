import { hash } from "node:crypto";
import { z } from "zod";
import { refuse } from "../domain/errors.js";
import { count, threadId } from "../domain/fields.js";
import { next } from "../domain/next.js";
import { type Task, taskSchema } from "../domain/task.js";
import { fold, isErased } from "../domain/thread.js";
import { CHAIR, commandTypeOf, ENGINE } from "../domain/vocabulary.js";
import type { Storage } from "../stores/storage.js";
import { readThreadView } from "./thread-view.js";

export const seenSchema = z.object({
  threadId,
  seq: count,
  task: taskSchema,
  prompt: z
    .enum(["matches", "differs", "unrecorded"])
    .describe("How the rebuilt prompt compares with the turn's data.call.promptHash."),
});

export type Seen = z.infer<typeof seenSchema>;

/** The task that the turn at `seq` answered, rebuilt from the events before it. */
export async function readSeen(storage: Storage, threadId: string, seq: number): Promise<Seen> {
  // The viewer shows this under the thread's badge, so it too must come from events that were checked.
  const { events, check } = await readThreadView(storage, threadId);
  if (!check.ok) refuse("STORE_DAMAGED", `Thread ${threadId} does not verify. Run council verify.`);
  if (isErased(events)) {
    refuse("THREAD_ERASED", `Thread ${threadId} was erased, so what its members saw cannot be shown.`, "threadId");
  }
  const turn = events[seq];
  const type = turn && turn.actor !== ENGINE ? commandTypeOf[turn.kind] : undefined;
  const author = type === "synthesize" ? CHAIR : turn?.actor;
  const owedBefore = (length: number): Task | undefined => {
    const earlier = events.slice(0, length);
    return next(fold(earlier), earlier, author).find((task) => task.type === type);
  };
  const task = owedBefore(seq) ?? refuse("INVALID_INPUT", `Event ${seq} is no member's or chair's turn.`, "seq");
  const recorded = (turn?.data?.call as { promptHash?: unknown } | null | undefined)?.promptHash;
  if (typeof recorded !== "string") return { threadId, seq, task, prompt: "unrecorded" };
  // The task may have been handed out at any moment since it was first owed.
  for (let length = seq, then: Task | undefined = task; then?.key === task.key; then = owedBefore(--length)) {
    if (hash("sha256", then.prompt) === recorded) return { threadId, seq, task: then, prompt: "matches" };
  }
  return { threadId, seq, task, prompt: "differs" };
}
