import { hash } from "node:crypto";
import { isLive } from "../domain/clearance.js";
import type { LedgerEvent } from "../domain/facts.js";
import { caseless } from "../domain/normalized.js";
import { fold, type Thread } from "../domain/thread.js";
import { DAY_SECONDS } from "../domain/vocabulary.js";
import { canonicalJson } from "../integrity/canonical.js";

/** A thread's request for an action. */
export interface Asking {
  readonly threadId: string;
  /** It confirms a guess at the action, so it must be erased with the thread. */
  readonly digest: string;
  readonly standing: "undecided" | "refused" | "settled";
  readonly convenedAt: string;
  readonly lastAt: string;
  /** How far back other requests count against it. */
  readonly since: string;
  /** When the council itself gave a `go`. */
  readonly clearedAt: string | undefined;
  /** It was closed undecided, and can never clear. */
  readonly abandoned: boolean;
  readonly resumes: string | undefined;
}

/**
 * Asking until the answer is yes must not work, and of two councils that sit at once only the first can clear. Ask this
 * of the threads that were refused, and of those that began earlier in the log.
 */
export function countsAgainst(own: Asking, other: Asking | undefined): boolean {
  if (other?.digest !== own.digest || other.lastAt < own.since) return false;
  if (other.threadId === own.resumes && other.abandoned) return false;
  return other.standing !== "settled" || (other.clearedAt ?? "") > own.convenedAt;
}

/** Another case or spacing makes no other request. */
export const actionDigest = (action: unknown): string =>
  hash("sha256", caseless(typeof action === "string" ? action : canonicalJson(action)).replace(/\s|\\[nrt]/g, ""));

function standingOf({ clearance, status, proposals, ruling }: Thread): Asking["standing"] {
  if (clearance === "pending") return "undecided";
  // A council that was stopped after members had spoken may have been stopped for what they said.
  const unheard = status === "skipped" && proposals.length === 0 && !ruling;
  return clearance === "go" || unheard ? "settled" : "refused";
}

/** Nothing for a thread that has no action, was erased, or could never clear. */
export function askingOf(events: readonly LedgerEvent[]): Asking | undefined {
  const [first] = events;
  const action = first?.kind === "council_convened" ? first.data?.action : undefined;
  if (!first || action == null) return undefined;
  const thread = fold(events);
  if (thread.erased || !isLive(thread)) return undefined;
  const closing = events[thread.closing?.seq ?? -1];
  return {
    threadId: first.threadId,
    digest: actionDigest(action),
    standing: standingOf(thread),
    convenedAt: first.t,
    lastAt: (events.findLast(({ kind }) => kind !== "council_resolved") as LedgerEvent).t,
    since: new Date(Date.parse(first.t) - DAY_SECONDS * 1000).toISOString(),
    clearedAt: closing?.facts.clearance === "go" ? closing.t : undefined,
    abandoned: thread.status === "skipped" && thread.clearance === "no-go" && !thread.ruling,
    resumes: thread.origin?.kind === "fork" ? thread.origin.parent : undefined,
  };
}
