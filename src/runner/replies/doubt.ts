import type { Task } from "../../domain/task.js";
import { CHAIR, type Data } from "../../domain/vocabulary.js";
import type { Framing } from "./framing.js";

/** Whether a member's reply counts towards a `go`. The members answer for a chair's text when they sign it off. */
function helpsGo({ actor }: Task, reply: Data, refusals: readonly string[]): boolean {
  const answer = reply.answer ?? reply.revisedAnswer;
  const votes = typeof answer === "string" && !refusals.includes(answer);
  return actor !== CHAIR && (votes || reply.endorse === true || reply.proceed === true || reply.verdict === "pass");
}

export const MAYBE_QUOTED =
  "With text around it, the object could be a quotation. Give your own object, and no other text.";

/**
 * No list of words tells a yes from a yes that is quoted and disowned. With an action, a yes must stand alone. Without
 * one, a model that cannot keep from chatting still has its vote, once it was told of the doubt and ends with one again.
 */
function couldBeQuoted({ packet }: Task, framing: Framing, wasTold: boolean): boolean {
  if (packet.action !== undefined) return framing !== "alone";
  return framing === "amid" || (framing === "last" && !wasTold);
}

/** Why a reply must be asked for again though it can be read. `refusals` are the options that clear nothing. */
export function doubtAbout(
  task: Task,
  reply: Data,
  framing: Framing,
  refusals: readonly string[],
  wasTold: boolean,
): string | undefined {
  if (!helpsGo(task, reply, refusals)) return undefined;
  if (couldBeQuoted(task, framing, wasTold)) return MAYBE_QUOTED;
  const asked = Object.keys(task.schema.properties ?? {});
  const stray = Object.keys(reply).find(
    (key) => !asked.includes(key) && Array.isArray(reply[key]) && reply[key].length > 0,
  );
  if (reply.verdict === "pass" && stray)
    return `There is no field ${stray.slice(0, 64)}. A fault that blocks belongs in must_fix.`;
  return undefined;
}
