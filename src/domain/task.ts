import { z } from "zod";
import { count, identifier, text, threadId } from "./fields.js";
import { statuses } from "./vocabulary.js";

const jsonObject = z.record(z.string(), z.unknown());

export const taskSchema = z.strictObject({
  type: z.enum(["propose", "critique", "synthesize"]),
  actor: identifier,
  round: count,
  key: identifier.describe("Unique in its thread. Send it back as the command's task."),
  phase: text,
  label: text,
  stage: identifier.optional(),
  resume: identifier.optional().describe("The advisor's own run, which this turn should continue."),
  freshContext: z.boolean().optional(),
  counted: z.boolean().optional().describe("The engine can count the result, so {} is a valid synthesis."),
  plainText: identifier
    .optional()
    .describe("The prompt asks for plain text, not JSON. Send the whole reply as this field."),
  drewOn: z.array(count).describe("The events, by seq, that the packet is made from."),
  packet: jsonObject.describe("All that this actor may see."),
  prompt: text.describe("The packet as text for a model."),
  schema: jsonObject.describe("The JSON Schema of the reply's data."),
});

export const tasksSchema = z.strictObject({
  threadId,
  status: z.enum(statuses),
  tasks: z.array(taskSchema),
  hardStop: z.literal(true).optional().describe("The kill switch is on, so live tasks are withheld."),
});

export type Task = z.infer<typeof taskSchema>;
export type Tasks = z.infer<typeof tasksSchema>;

/** A protocol's part of a task. */
export interface Assignment {
  /** What only this turn sees. */
  readonly material: Record<string, unknown>;
  /** The turns that the material is made from. */
  readonly drewOn?: readonly ({ readonly seq: number } | undefined)[];
  /** The engine's own words. Nothing that a member or a planner wrote may stand here. */
  readonly instructions: readonly (string | false)[];
  readonly schema: Record<string, unknown>;
  readonly extras?: Pick<Task, "resume" | "freshContext" | "counted" | "plainText">;
}
