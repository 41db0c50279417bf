import { refuse } from "../../domain/errors.js";
import type { Append, EventStore, NewEvent } from "../store.js";
import type { Connection } from "./connection.js";
import { appendable, type NewEntry } from "./entries.js";
import type { Erasures } from "./erasures.js";
import { entriesOf, type Layout } from "./layout.js";
import { lengthOf } from "./threads.js";

type Draft = ReturnType<typeof entriesOf> & { readonly event: NewEvent };

/** Consecutive events of one thread. */
function runsIn(drafts: readonly Draft[]): Draft[][] {
  const runs: Draft[][] = [];
  for (const draft of drafts) {
    if (runs.at(-1)?.[0]?.event.threadId === draft.event.threadId) runs.at(-1)?.push(draft);
    else runs.push([draft]);
  }
  return runs;
}

/** Takes the threads side by side, and gives those for which `work` says false. No write outlives a failure. */
async function staleThreads(
  expected: Append["expected"],
  drafts: readonly Draft[],
  work: (threadId: string, length: number, own: Draft[]) => Promise<boolean>,
): Promise<Set<string>> {
  const byThread = Map.groupBy(drafts, ({ event }) => event.threadId);
  const outcomes = [...expected].map(async ([id, length]) =>
    (await work(id, length, byThread.get(id) ?? [])) ? [] : [id],
  );
  await Promise.allSettled(outcomes);
  return new Set((await Promise.all(outcomes)).flat());
}

export function appender(
  connection: Connection,
  layout: Layout,
  erasures: Erasures,
): Pick<EventStore, "append" | "appendInOrder"> {
  const draftsOf = ({ events }: Append): Draft[] => events.map((event) => ({ event, ...entriesOf(event) }));
  const hasLength = async (threadId: string, length: number): Promise<boolean> =>
    (await lengthOf(connection, layout.records + threadId)) === length;

  /**
   * Stores all that must be there before the records are. A text stream is as long as its thread unless a crash or
   * a lost race left something in it, so a writer who is behind nearly always finds out here, with nothing written.
   */
  async function prepare(threadId: string, length: number, own: readonly Draft[]): Promise<boolean> {
    let texts = length;
    for (const some of appendable(own.flatMap(({ text }) => text ?? []))) {
      for (;;) {
        const actual = await connection.appendUnlessGone(layout.texts + threadId, some, texts);
        if (actual === undefined) break;
        if (!(await hasLength(threadId, length))) return false;
        if (actual === "gone")
          refuse(
            "STORE_DAMAGED",
            `The text of thread ${threadId} was deleted, so it can take no more. Run council verify.`,
          );
        texts = actual;
      }
      texts += some.length;
    }
    await erasures.announce(own.flatMap(({ event }) => (event.erases ? event : [])));
    return true;
  }

  const commit = async (threadId: string, length: number, records: NewEntry[]): Promise<boolean> =>
    (await connection.append(layout.records + threadId, records, length)) === undefined;

  return {
    append: async (append) =>
      staleThreads(append.expected, draftsOf(append), async (threadId, length, own) => {
        if (own.length === 0) return hasLength(threadId, length);
        const records = own.map(({ record }) => record);
        return (await prepare(threadId, length, own)) && commit(threadId, length, records);
      }),

    async appendInOrder(append) {
      const drafts = draftsOf(append);
      const stale = await staleThreads(append.expected, drafts, (threadId, length, own) =>
        own.length === 0 ? hasLength(threadId, length) : prepare(threadId, length, own),
      );
      for (const run of runsIn(drafts)) {
        let { threadId, seq } = (run[0] as Draft).event;
        for (const records of appendable(run.map(({ record }) => record))) {
          if (stale.has(threadId)) break;
          if (await commit(threadId, seq, records)) seq += records.length;
          else if (seq === append.expected.get(threadId)) stale.add(threadId);
          else
            refuse("STORE_UNAVAILABLE", `Another writer changed thread ${threadId} meanwhile. Stop it and try again.`);
        }
      }
      return stale;
    },
  };
}
