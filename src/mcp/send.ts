import { z } from "zod";
import { envelopeSchema } from "../domain/command.js";
import type { Task } from "../domain/task.js";
import { isConvened, type Thread, taskKey } from "../domain/thread.js";
import { commandTypes } from "../domain/vocabulary.js";
import { isHardStopped } from "../handlers/hard-stop.js";
import { BRIEFS, SEND } from "./guide.js";
import { asPlanner, type Tool } from "./tool.js";

/** Only whose turn it is, which spares building the prompts. */
export function owedTurns(thread: Thread): Pick<Task, "key" | "type" | "actor" | "stage">[] {
  const { step } = thread;
  if (!step || !isConvened(thread)) return [];
  const { type, stage, actors } = step;
  return actors.map((actor) => ({ key: taskKey(thread, step, actor), type, actor, stage }));
}

export const sendTool: Tool = {
  name: "council_send",
  title: "Send a command to a council",
  description: SEND,
  input: envelopeSchema.extend({
    type: z.enum(commandTypes).exclude(["rule", "erase", "expire", "halt"]),
    data: envelopeSchema.shape.data.describe(`The payload. For a task, the reply that fits its schema.\n${BRIEFS}`),
  }),
  annotations: { destructiveHint: false, openWorldHint: false },
  // The engine alone judges the command, so a refusal reads as it does through any other interface.
  async answer(command, call) {
    const engine = await call.engine("create");
    const { reply, after } = await engine.execute(command, asPlanner);
    if (after?.thread.status !== "open") return reply;
    return isHardStopped() ? { ...reply, owed: [], hardStop: true } : { ...reply, owed: owedTurns(after.thread) };
  },
};
