import { z } from "zod";
import { envelopeSchema } from "../domain/command.js";
import { commandTypes } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/engine.js";
import { readTasks, tasksOf } from "../handlers/tasks.js";
import { BRIEFS, SEND } from "./guide.js";
import { asPlanner, type Tool } from "./tool.js";

async function owedIn(engine: Engine, threadId: string): Promise<object> {
  // The store has just confirmed what the writer remembers.
  const events = engine.recall(threadId);
  const { tasks, hardStop } = events ? tasksOf(threadId, events) : await readTasks(engine, threadId);
  return { owed: tasks.map(({ key, type, actor, stage }) => ({ key, type, actor, stage })), hardStop };
}

export const sendTool: Tool = {
  name: "council_send",
  title: "Send a command to a council",
  description: SEND,
  input: envelopeSchema.extend({
    type: z.enum(commandTypes).exclude(["rule", "erase"]),
    data: envelopeSchema.shape.data.describe(`The payload. For a task, the reply that fits its schema.\n${BRIEFS}`),
  }),
  annotations: { destructiveHint: false, openWorldHint: false },
  // The engine alone judges the command, so a refusal reads as it does through any other interface.
  async answer(command, call) {
    const engine = await call.engine("create");
    const reply = await engine.send(command, asPlanner);
    if (!reply.ok || reply.status !== "open") return reply;
    // The command is stored, whatever becomes of this read.
    return { ...reply, ...(await owedIn(engine, reply.threadId).catch(() => ({}))) };
  },
};
