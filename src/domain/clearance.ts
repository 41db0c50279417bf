import type { Origin } from "./facts.js";
import { awaitsRuling, isRelayed, type Thread, type Transcript, underRules1 } from "./thread.js";
import type { Clearance, Status } from "./vocabulary.js";

/** An imported thread is history: nothing may go ahead on it, and nobody is asked to rule. */
export const clearanceWhileOpen = (origin: Origin | undefined): Clearance =>
  origin?.kind === "import" ? "no-go" : "pending";

/** Whether it can clear anything: it is not advice, history or an experiment. Forks of format 1 do not say, and could. */
export const isLive = (thread: Thread): boolean =>
  !thread.brief?.advice &&
  !thread.brief?.baseline &&
  (!thread.origin || (thread.origin.kind === "fork" && (thread.origin.resumes ?? underRules1(thread))));

/**
 * Whether a fork that copies all of this thread's turns, under the same policy, may clear. A fork's turns are sent by
 * whoever forks, which would hide that they were relayed.
 */
export const canBeResumed = (thread: Thread): boolean =>
  isLive(thread) && !thread.closing && !thread.ruling && !isRelayed(thread);

export function clearanceOnClosing(thread: Thread, status: Status, votedDown = false): Clearance {
  if (!isLive(thread) || votedDown) return "no-go";
  const tier = thread.brief?.riskTier;
  if (status === "escalated" || tier === "T3" || tier === "T4") return "pending";
  return status === "decided" ? "go" : "no-go";
}

function deadline({ since }: Thread, transcript: Transcript, seconds: number | undefined): string | undefined {
  const start = transcript[since]?.t;
  return start && seconds ? new Date(Date.parse(start) + seconds * 1000).toISOString() : undefined;
}

/** Until when a `go` can be redeemed. */
export const expiresAt = (thread: Thread, transcript: Transcript): string | undefined =>
  thread.clearance === "go" ? deadline(thread, transcript, thread.brief?.action?.validForSeconds) : undefined;

/** Until when a person can rule on a thread that awaits it. */
export const ruleBy = (thread: Thread, transcript: Transcript): string | undefined =>
  awaitsRuling(thread) ? deadline(thread, transcript, thread.brief?.ruleWithinSeconds) : undefined;
