import { plainCopy } from "./plain-copy.js";
import { promptOf, promptOf1 } from "./prompts/layout.js";
import type { OpenThread } from "./protocol.js";
import { protocolNamed } from "./protocols.js";
import { signOffAssignment } from "./sign-off.js";
import type { Assignment, Task } from "./task.js";
import type { Terms } from "./terms.js";
import { isConvened, said, type Thread, type Transcript, taskKey, underPrompts1 } from "./thread.js";
import { SIGN_OFF } from "./vocabulary.js";

/** Gives each actor's part of the step that is under way. */
export function assignmentsOf(open: OpenThread): (actor: string) => Assignment {
  const { gate, assign } = protocolNamed(open.thread.brief.protocol);
  return gate && open.step.stage === SIGN_OFF ? (member) => signOffAssignment(open, gate, member) : assign(open);
}

/** The events that a turn's packet is made from, by `seq`. */
export const drewOn = (assignment: Assignment): number[] =>
  [...new Set([0, ...(assignment.drewOn ?? []).map((turn) => turn?.seq ?? 0)])].sort((a, b) => a - b);

/** A store gives keys back sorted, and a prompt must be the same before and after it was stored. */
function inKeyOrder(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(inKeyOrder);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, field]) => [key, inKeyOrder(field)]));
}

/** What every seat sees in every round. */
function briefOf({ thread, transcript }: OpenThread): Record<string, unknown> {
  const own = protocolNamed(thread.brief.protocol).shownBrief(transcript);
  if (underPrompts1(thread)) return own;
  const { action, files, options } = said<Terms & { options: string[] }>(transcript, 0);
  const attached = [...((own.files ?? []) as unknown[]), ...(files ?? [])];
  return {
    ...own,
    files: attached.length > 0 ? attached : undefined,
    action: inKeyOrder(action ?? undefined),
    proceedOn: action == null ? undefined : thread.brief.proceedOn?.map((place) => options?.[place]),
  };
}

/** The turns that are owed, each with all that its author may see. With `only`, that actor's alone. */
export function next(thread: Thread, transcript: Transcript, only?: string): Task[] {
  const { step } = thread;
  if (!step || !isConvened(thread)) return [];
  const open = { thread, transcript, step };
  const [brief, assign] = [briefOf(open), assignmentsOf(open)];
  const layOut = (underPrompts1(thread) ? promptOf1 : promptOf)(brief);
  return step.actors
    .filter((actor) => only === undefined || actor === only)
    .map((actor) => {
      const assignment = assign(actor);
      return {
        type: step.type,
        actor,
        round: step.round,
        key: taskKey(thread, step, actor),
        phase: step.stage === SIGN_OFF ? "Sign-off" : `Council pass ${step.round}`,
        label: `${actor}: ${step.stage ?? step.type}`,
        ...(step.stage && { stage: step.stage }),
        ...assignment.extras,
        drewOn: drewOn(assignment),
        packet: plainCopy({ ...brief, ...assignment.material }),
        prompt: layOut(assignment),
        schema: plainCopy(assignment.schema),
      };
    });
}
