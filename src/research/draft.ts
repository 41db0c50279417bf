import { type Command, readCommand, type Sender } from "../domain/command.js";
import { type Accepted, type Circumstances, decide } from "../domain/decide.js";
import { type Problem, problemOf, refuse } from "../domain/errors.js";
import { noThread, type Thread } from "../domain/thread.js";
import type { Data } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import { plainJson } from "../handlers/commands/plain-json.js";

/** A command without its thread's id. */
export interface DraftCommand extends Partial<Omit<Command, "threadId">> {
  readonly type: Command["type"];
  /** The source has no such turn. */
  readonly supplied?: true | undefined;
}

/** A whole thread, decided in memory before any of it is written. */
export class Draft {
  thread: Thread = noThread;
  readonly steps: { readonly command: Command; readonly sender: Sender }[] = [];
  private readonly ids = new Set<string | undefined>();
  private readonly transcript: { data: Data }[] = [];

  constructor(
    readonly threadId: string,
    private readonly sender: Sender,
    readonly inherited: Omit<Circumstances, "sender">,
  ) {}

  /** What would come of a command. `take` makes it part of the draft. */
  consider({ supplied, ...move }: DraftCommand): { refused: Problem } | (Accepted & { take(): void }) {
    const { threadId, steps, transcript, ids } = this;
    const sender = supplied ? { ...this.sender, supplied } : this.sender;
    let command: Command;
    try {
      let id = move.id ?? `${sender.origin?.kind}-${steps.length}`;
      for (let n = 1; ids.has(id); n++) id = `again-${steps.length}-${n}`;
      command = readCommand(plainJson({ ...move, threadId, id }), () => threadId);
    } catch (error) {
      return { refused: problemOf(error) };
    }
    const decision = decide(this.thread, transcript, command, { ...this.inherited, sender, askedAgain: null });
    if ("refused" in decision) return decision;
    const take = (): void => {
      this.thread = decision.thread;
      transcript.push(...decision.entries);
      ids.add(command.id);
      steps.push({ command, sender });
    };
    return { entries: decision.entries, thread: decision.thread, take };
  }

  /** Adds a command, or throws its refusal with the `place` in the source that it came from. */
  add(move: DraftCommand, place?: string): void {
    const outcome = this.consider(move);
    if ("refused" in outcome) {
      const { code, message, path } = outcome.refused;
      refuse(code, place ? `${place}: ${message}` : message, path);
    }
    outcome.take();
  }
}

/**
 * Sends a draft's commands from number `from` on, and resolves to the first refusal. Each waits for the one before,
 * so that of two writers with different threads under one id, one stops where they part. Write many drafts side by
 * side, and they share their commits.
 */
export async function writeDraft(engine: Engine, draft: Draft, from: number): Promise<Problem | undefined> {
  for (const { command, sender } of draft.steps.slice(from)) {
    const reply = await engine.send(command, sender, { inherited: draft.inherited });
    if (!reply.ok) return reply.error;
  }
  return undefined;
}
