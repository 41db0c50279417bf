import { problemOf, refuse } from "../../domain/errors.js";
import { refusal } from "../../handlers/commands/replies.js";
import type { Executed, Writer } from "../../handlers/commands/writer.js";
import type { Storage } from "../../handlers/storage.js";
import type { Write } from "./erasing.js";

/** How long an `erase` waits for readers. A writer that only finds one pending tries once. */
const PATIENCE_MS = 4000;

export interface Eraser {
  /** An `erase` command's final reply: `ok` only once the text is gone. */
  afterErase(stored: Promise<Executed>): Promise<Executed>;
  /** A fork's first reply. A parent that was erased while it was being copied takes the fork with it. */
  afterFork(stored: Promise<Executed>, parent: string): Promise<Executed>;
  finishPending(): Promise<void>;
  idle(): Promise<void>;
}

/** One engine's erasures. Those that are ordered together share one run, since a run rewrites the store's files. */
export function createEraser(storage: Storage, writer: Writer): Eraser {
  const write: Write = async (command, sender) =>
    (await writer.write(command, { sender, settings: {}, seed: 0 })).reply;
  const replying = new Set<Promise<Executed>>();
  let last: Promise<unknown> = Promise.resolve();
  let next: { readonly threadIds: string[]; readonly done: Promise<boolean> } | undefined;

  function finish(...named: string[]): Promise<boolean> {
    if (!next) {
      const threadIds: string[] = [];
      const done = last.then(async () => {
        const { finishErasures } = await import("./erasing.js").finally(() => {
          next = undefined;
        });
        return finishErasures(storage, write, threadIds, threadIds.length > 0 ? PATIENCE_MS : 0);
      });
      next = { threadIds, done };
      last = done.catch(() => {});
    }
    next.threadIds.push(...named);
    return next.done;
  }

  function following(stored: Promise<Executed>, work: (threadId: string) => Promise<void>): Promise<Executed> {
    const final = stored
      .then(async (executed) => {
        const { reply } = executed;
        try {
          if (reply.ok) await work(reply.threadId);
          return executed;
        } catch (error) {
          return { reply: refusal(reply, problemOf(error)) };
        }
      })
      .finally(() => replying.delete(final));
    replying.add(final);
    return final;
  }

  return {
    afterErase: (stored) =>
      following(stored, async (threadId) => {
        if (await finish(threadId)) return;
        refuse(
          "ERASURE_PENDING",
          `The erasure of ${threadId} is recorded and its text is hidden, but a process that is reading the store's files keeps the words in them. Erase again once it has ended; the next writer also finishes this.`,
        );
      }),
    afterFork: (stored, parent) =>
      following(stored, async (threadId) => {
        if (!(await (await import("./erasing.js")).eraseWith(storage, write, threadId, parent))) return;
        await finish(threadId);
        refuse("THREAD_ERASED", `Thread ${parent} was erased meanwhile, and so was this fork of it.`, "threadId");
      }),
    finishPending: async () => void (await finish()),
    async idle() {
      await Promise.all(replying);
      await last;
    },
  };
}
