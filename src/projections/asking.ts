import { hash } from "node:crypto";
import { isLive } from "../domain/clearance.js";
import type { LedgerEvent } from "../domain/facts.js";
import { spaceless } from "../domain/normalized.js";
import { fold, type Thread } from "../domain/thread.js";
import { DAY_SECONDS } from "../domain/vocabulary.js";
import { canonicalJson } from "../integrity/canonical.js";

/**
 * A thread's request for an action. Asking until the answer is yes must not work, so a thread is `asked-again` if
 * another has the same `digest` and a `lastAt` no earlier than its own `since`, and that other is
 * - `refused`, or
 * - `undecided`, and began earlier in the log. So of two that sit at once, only the first can clear.
 *
 * The thread that a fork `resumes` does not count against that fork.
 */
export interface Asking {
  /** It confirms a guess at the action, so it must be erased with the thread. */
  readonly digest: string;
  readonly standing: "undecided" | "refused" | "settled";
  readonly lastAt: string;
  readonly since: string;
  readonly resumes: string | undefined;
}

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
  return {
    // Another case or spacing makes no other request.
    digest: hash("sha256", spaceless(typeof action === "string" ? action : canonicalJson(action))),
    standing: standingOf(thread),
    lastAt: (events.findLast(({ kind }) => kind !== "council_resolved") as LedgerEvent).t,
    since: new Date(Date.parse(first.t) - DAY_SECONDS * 1000).toISOString(),
    resumes: thread.origin?.kind === "fork" ? thread.origin.parent : undefined,
  };
}
