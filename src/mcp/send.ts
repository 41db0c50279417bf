import { z } from "zod";
import { envelopeSchema } from "../domain/command.js";
import type { LedgerEvent } from "../domain/facts.js";
import { fold, isConvened, taskKey } from "../domain/thread.js";
import { commandTypes } from "../domain/vocabulary.js";
import { isHardStopped } from "../handlers/hard-stop.js";
import { BRIEFS, SEND } from "./guide.js";
import { asPlanner, type Tool } from "./tool.js";

/** Only whose turn it is, which spares building the prompts after every command. */
function whoseTurn(events: readonly LedgerEvent[]): object {
  if (isHardStopped()) return { owed: [], hardStop: true };
  const thread = fold(events);
  const { step } = thread;
  if (!step || !isConvened(thread)) return { owed: [] };
  const { type, stage, actors } = step;
  return { owed: actors.map((actor) => ({ key: taskKey(thread, step, actor), type, actor, stage })) };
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
    let history: readonly LedgerEvent[] = [];
    const reply = await engine.send(command, asPlanner, { onAccepted: (events) => (history = events) });
    return reply.ok && reply.status === "open" ? { ...reply, ...whoseTurn(history) } : reply;
  },
};
