import { plainCopy } from "./plain-copy.js";
import { promptOf } from "./prompt.js";
import { protocolNamed } from "./protocols.js";
import type { Task } from "./task.js";
import { isConvened, type Thread, type Transcript, taskKey } from "./thread.js";

/** The turns that are owed, each with all that its author may see. */
export function next(thread: Thread, transcript: Transcript): Task[] {
  const { step } = thread;
  if (!step || !isConvened(thread)) return [];
  const assign = protocolNamed(thread.brief.protocol).assign({ thread, transcript, step });
  return step.actors.map((actor) => {
    const assignment = assign(actor);
    return {
      type: step.type,
      actor,
      round: step.round,
      key: taskKey(thread, step, actor),
      phase: `Council pass ${step.round}`,
      label: `${actor}: ${step.stage ?? step.type}`,
      ...(step.stage && { stage: step.stage }),
      ...assignment.extras,
      packet: plainCopy({ ...assignment.brief, ...assignment.material }),
      prompt: promptOf(assignment),
      schema: assignment.schema,
    };
  });
}
