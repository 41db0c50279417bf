import { quoted, refuse } from "../domain/errors.js";
import { count, text } from "../domain/fields.js";
import type { Task, Tasks } from "../domain/task.js";
import type { ConsultationRecord } from "../projections/record-schema.js";
import { actionVerdict } from "../projections/wording.js";

/** Gemini CLI cuts the middle out of a result of 40,000 characters, and Codex cuts one near 10,000 tokens. */
export const MAX_RESULT_BYTES = 36_000;
/** What is left for content once a result's few small fields are counted. */
export const ROOM = MAX_RESULT_BYTES - 2000;

export const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? "");

export const partInput = {
  field: text.optional().describe("Read only this field, as text. For one that a result lists as omitted."),
  offset: count.optional().describe("With field: where to go on, from nextOffset."),
};

/**
 * Leaves whole fields out until the value fits, and names them in `omitted`. Nothing is cut short, since a shortened
 * prompt or dissent could pass for the whole. Those in `first` go first, then the largest.
 */
export function fitted(value: object, room: number, first: readonly string[] = []): object {
  let size = sizeOf(value);
  if (size <= room) return value;
  const kept = new Map(Object.entries(value));
  const sizes = new Map([...kept].map(([name, field]) => [name, sizeOf(field)]));
  const bySize = [...sizes].sort(([, one], [, other]) => other - one).map(([name]) => name);
  const omitted: string[] = [];
  for (const name of [...first, ...bySize]) {
    if (size + sizeOf({ omitted }) <= room) break;
    if (!kept.delete(name)) continue;
    omitted.push(name);
    size -= sizes.get(name) ?? 0;
  }
  return { ...Object.fromEntries(kept), omitted };
}

/** A record, which opens with whether its action may go ahead. */
export function fittedRecord(record: ConsultationRecord): object {
  const verdict = actionVerdict(record, new Date().toISOString());
  return fitted(verdict ? Object.assign({ actionVerdict: verdict.words, action: null }, record) : record, ROOM);
}

/** The prompt repeats the packet and the schema, so it is the last to go. */
export const fittedTasks = ({ tasks, ...rest }: Omit<Tasks, "tasks"> & { tasks: Partial<Task>[] }): object => ({
  ...rest,
  tasks: tasks.map((task) => fitted(task, ROOM / tasks.length, ["packet", "schema", "prompt"])),
});

/** As much of one field as fits: a string as it is, anything else as JSON. */
export function partOf(value: object, field: string, offset = 0): object {
  const fields = new Map(Object.entries(value));
  if (!fields.has(field)) {
    const names = [...fields.keys()].join(", ");
    refuse("INVALID_INPUT", `There is no field ${quoted(field)}. Choose one of ${names}.`, "field");
  }
  const found = fields.get(field);
  const whole = typeof found === "string" ? found : JSON.stringify(found ?? null);
  if (offset > whole.length) refuse("INVALID_INPUT", `${field} has only ${whole.length} characters.`, "offset");
  let part = whole.slice(offset, offset + ROOM);
  while (sizeOf(part) > ROOM) part = part.slice(0, part.length * 0.8);
  if (/[\ud800-\udbff]$/.test(part) && part.length > 1) part = part.slice(0, -1);
  const end = offset + part.length;
  return { field, characters: whole.length, text: part, ...(end < whole.length && { nextOffset: end }) };
}
