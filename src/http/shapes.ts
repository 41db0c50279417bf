import { z } from "zod";
import { problemSchema, replySchema } from "../domain/command.js";
import { commandSchema, eventSchema } from "../domain/event-schema.js";
import { count, identifier, text, threadId } from "../domain/fields.js";
import { tasksSchema } from "../domain/task.js";
import { roles } from "../domain/vocabulary.js";
import { commonRecordSchema } from "../projections/common-schema.js";
import { recordSchema } from "../projections/record-schema.js";
import { summaryFields } from "../projections/summary.js";
import { runStateSchema } from "../runner/run-state.js";
import { MAX_ARRAY_COMMANDS } from "./body.js";
import { seenSchema } from "./seen.js";

const summarySchema = z.object({
  ...Object.fromEntries(summaryFields.map((field) => [field, commonRecordSchema.shape[field]])),
  members: z.array(identifier),
  dissenters: z.array(identifier),
});

const checkSchema = z.object({
  ok: z.boolean(),
  events: count,
  sealed: count.describe("How many of its events a checkpoint covers so far."),
  problems: z.array(z.object({ seq: count.nullable(), code: text, message: text })),
});

/** Every body that the API takes or gives, by its name in the OpenAPI document. */
export const shapes = {
  Command: commandSchema,
  Commands: z.union([commandSchema, z.array(commandSchema).max(MAX_ARRAY_COMMANDS)]),
  Reply: replySchema,
  Replies: z.union([replySchema, z.array(replySchema)]),
  Summary: summarySchema,
  Page: z.object({
    threads: z.array(summarySchema),
    cursor: z.string().nullable().describe("null on the last page."),
    total: count.optional(),
  }),
  Record: recordSchema,
  Tasks: tasksSchema,
  Event: eventSchema,
  Events: z.object({ threadId, events: z.array(eventSchema) }),
  Seen: seenSchema,
  Run: runStateSchema.extend({ threadId }),
  Check: checkSchema,
  View: z.object({ threadId, events: z.array(eventSchema), check: checkSchema, run: runStateSchema }),
  Head: z.object({ head: z.string().nullable() }),
  Bundle: z.looseObject({ format: text, threadId, events: z.array(eventSchema), checkpoint: text, head: text }),
  Checkpoint: z.object({ note: text, key: text, size: count, root: text }),
  Models: z.object({
    runs: z.boolean(),
    models: z.array(z.object({ name: identifier, model: text, family: text.nullable() })),
    members: z.array(identifier).describe("Who sits where a brief names no one."),
    chair: identifier.nullable(),
  }),
  Caller: z.object({ name: identifier, role: z.enum(roles) }),
  Health: z.object({ ok: z.boolean() }),
  Document: z.looseObject({ openapi: z.string() }),
  Failure: z.object({ ok: z.literal(false), error: problemSchema }),
};

export type Shape = keyof typeof shapes;
