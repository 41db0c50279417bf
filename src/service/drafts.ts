import type { Progress, SeatState } from "../runner/run.js";

/** What a member is writing, or how its call stands. None of it is recorded, and it may never be. */
export type Update =
  | { readonly event: "draft"; readonly data: { task: string; actor: string; text: string; from: number } }
  | {
      readonly event: "seat";
      readonly data: { task: string; actor: string; step: string; state: SeatState; detail: string | undefined };
    };

export interface Drafts {
  /** Takes the runner's reports. */
  report(progress: Progress): void;
  /** Tells `watcher` of all that is under way now, and then of each change until the signal fires. */
  watch(threadId: string, watcher: (update: Update) => void, signal: AbortSignal): void;
}

interface Call {
  readonly actor: string;
  seat?: Update;
  text: string;
}

const UNDER_WAY: readonly SeatState[] = ["queued", "asking", "retrying"];

/** The calls that this process has under way. A call is forgotten as it ends, so an erasure finds no text here. */
export function createDrafts(): Drafts {
  const calls = new Map<string, Map<string, Call>>();
  const watchers = new Set<{ threadId: string; watcher: (update: Update) => void }>();

  return {
    report(progress) {
      if (progress.kind !== "text" && progress.kind !== "seat") return;
      const { threadId, task, actor } = progress;
      const ofThread = calls.getOrInsert(threadId, new Map());
      const call = ofThread.getOrInsert(task, { actor, text: "" });
      let update: Update;
      if (progress.kind === "seat") {
        const { step, state, detail } = progress;
        update = call.seat = { event: "seat", data: { task, actor, step, state, detail } };
        if (!UNDER_WAY.includes(state)) ofThread.delete(task);
        if (ofThread.size === 0) calls.delete(threadId);
      } else {
        if (progress.reset) call.text = "";
        update = { event: "draft", data: { task, actor, text: progress.text, from: call.text.length } };
        call.text += progress.text;
      }
      for (const each of watchers) if (each.threadId === threadId) each.watcher(update);
    },
    watch(threadId, watcher, signal) {
      if (signal.aborted) return;
      for (const [task, { actor, seat, text }] of calls.get(threadId) ?? []) {
        if (seat) watcher(seat);
        if (text !== "") watcher({ event: "draft", data: { task, actor, text, from: 0 } });
      }
      const entry = { threadId, watcher };
      watchers.add(entry);
      signal.addEventListener("abort", () => watchers.delete(entry));
    },
  };
}
