import { plainCopy } from "./plain-copy.js";
import { promptOf } from "./prompt.js";
import { protocolNamed } from "./protocols.js";
import type { Assignment, Task } from "./task.js";
import { isConvened, type Thread, type Transcript, taskKey } from "./thread.js";

/** A task before its long parts are written out. */
export interface OwedTurn {
  readonly heading: Omit<Task, "packet" | "prompt" | "schema">;
  readonly assignment: Assignment;
}

/** The turns that are owed, each with all that its author may see. */
export function owedTurns(thread: Thread, transcript: Transcript): OwedTurn[] {
  const { step } = thread;
  if (!step || !isConvened(thread)) return [];
  const assign = protocolNamed(thread.brief.protocol).assign({ thread, transcript, step });
  return step.actors.map((actor) => {
    const assignment = assign(actor);
    const heading = {
      type: step.type,
      actor,
      round: step.round,
      key: taskKey(thread, step, actor),
      phase: `Council pass ${step.round}`,
      label: `${actor}: ${step.stage ?? step.type}`,
      ...(step.stage && { stage: step.stage }),
      ...assignment.extras,
    };
    return { heading, assignment };
  });
}

export const packetOf = ({ brief, material }: Assignment): Task["packet"] => ({ ...brief, ...material });

export const taskOf = ({ heading, assignment }: OwedTurn): Task => ({
  ...heading,
  packet: plainCopy(packetOf(assignment)),
  prompt: promptOf(assignment),
  schema: plainCopy(assignment.schema),
});

export const next = (thread: Thread, transcript: Transcript): Task[] => owedTurns(thread, transcript).map(taskOf);
