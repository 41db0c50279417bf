import { z } from "zod";
import { listed, refuse, threadNotFound } from "../domain/errors.js";
import { count, identifier, text, threadId } from "../domain/fields.js";
import { fold } from "../domain/thread.js";
import { isHardStopped } from "../handlers/hard-stop.js";
import { readPage } from "../handlers/queries/list.js";
import { tasksIn } from "../handlers/queries/tasks.js";
import { requireEvents, type Storage } from "../handlers/storage.js";
import { type FilterDeclaration, filterDeclarations } from "../projections/filters.js";
import { eventsAt, recordAt } from "../projections/moment.js";
import type { Summary } from "../projections/summary.js";
import { gist } from "../projections/visible.js";
import { runState } from "../runner/run-state.js";
import { NoLedgerError } from "../stores/store.js";
import { fitted, fittedRecord, fittedTasks, partInput, partOf, ROOM, sizeOf } from "./bounds.js";
import { LIST, NEXT, SHOW } from "./guide.js";
import { owedTurns } from "./send.js";
import { argumentsOf, type Call, readsOnly, type Tool } from "./tool.js";

const SUMMARY_BYTES = 4000;

const existing = (call: Call): Promise<Storage | undefined> =>
  call
    .engine("existing")
    .catch((error: unknown) => (error instanceof NoLedgerError ? undefined : Promise.reject(error)));

/** Reading creates no store: where there is none, there is no such thread. */
export const storageFor = async (call: Call, id: string): Promise<Storage> =>
  (await existing(call)) ?? Promise.reject(threadNotFound(id));

const at = count.optional().describe("Look back to just after the event with this seq.");

const nextInput = z.strictObject({
  threadId,
  promptsOnly: z
    .boolean()
    .optional()
    .describe("Leave out packet and schema, which the prompt repeats. It halves the result."),
  task: identifier.optional().describe("Only the task with this key."),
  ...partInput,
  at,
});

export const nextTool: Tool = {
  name: "council_next",
  title: "The turns that are owed",
  description: NEXT,
  input: nextInput,
  annotations: readsOnly,
  async answer(given, call) {
    const { threadId, promptsOnly, task, field, offset, at } = argumentsOf(nextInput, given);
    const events = await requireEvents((await storageFor(call, threadId)).store, threadId);
    const turns = owedTurns(fold(eventsAt(events, at)));
    const actor = turns.find(({ key }) => key === task)?.actor;
    if (task !== undefined && actor === undefined) {
      const keys = listed(turns.map(({ key }) => key)) || "none";
      refuse("OUT_OF_TURN", `The task ${task} is not owed. Owed now: ${keys}.`, "task");
    }
    const owed = tasksIn(threadId, events, at, actor);
    if (owed.hardStop) return owed;
    const { tasks } = owed;
    if (field === undefined) {
      return fittedTasks({ ...owed, tasks: promptsOnly ? tasks.map(({ packet, schema, ...rest }) => rest) : tasks });
    }
    if (task === undefined) refuse("INVALID_INPUT", "field needs task, the key of the task to read.", "task");
    return partOf(tasks[0] as object, field, offset);
  },
};

const showInput = z.strictObject({ threadId, ...partInput, at });

export const showTool: Tool = {
  name: "council_show",
  title: "A council's record",
  description: SHOW,
  input: showInput,
  annotations: readsOnly,
  async answer(given, call) {
    const { threadId, field, offset, at } = argumentsOf(showInput, given);
    const { store } = await storageFor(call, threadId);
    const events = await requireEvents(store, threadId);
    const record = recordAt(events, at);
    if (field !== undefined) return partOf(record, field, offset);
    const stopped = at === undefined && (await runState(store, events)).stopped;
    if (!stopped) return fittedRecord(record);
    const remedy = `To go on, call council_run with this threadId alone${isHardStopped() ? ", once the user has turned the kill switch off" : ""}.`;
    return { ...fittedRecord(record), stopped: { reason: stopped.reason, why: gist(stopped.why, 300), remedy } };
  },
};

function argumentFor({ takes, about }: FilterDeclaration): z.ZodType {
  const pairs = z.object({}).catchall(text);
  const schema =
    typeof takes !== "string" ? z.enum(takes) : takes === "flag" ? z.boolean() : takes === "key=value" ? pairs : text;
  return schema.optional().describe(`Only threads ${about}.`);
}

const listInput = z.strictObject({
  ...Object.fromEntries(filterDeclarations.map(([name, filter]) => [name, argumentFor(filter)])),
  limit: z.int().min(1).max(100).optional().describe("At most this many; 20 by default."),
  cursor: count.optional().describe("From the page before."),
});

export const listTool: Tool = {
  name: "council_list",
  title: "Find councils",
  description: LIST,
  input: listInput,
  annotations: readsOnly,
  async answer(given, call) {
    const { limit = 20, cursor: after, ...filter } = argumentsOf(listInput, given);
    const storage = await existing(call);
    if (!storage) return { threads: [] };
    for (let most = limit; ; most = Math.ceil(most / 2)) {
      const { threads, cursor } = await readPage(storage, filter, { limit: most, after, newestFirst: true });
      const page = { threads: threads.map((thread: Summary) => fitted(thread, SUMMARY_BYTES)), cursor };
      if (sizeOf(page) <= ROOM) return page;
    }
  },
};
