import { isLive } from "./clearance.js";
import { awaitsRuling, type Thread } from "./thread.js";
import type { Verdict } from "./vocabulary.js";

/** The verdicts that a principal may give now. It loads no schema, so that readers can offer exactly these. */
export function openVerdicts(thread: Thread): Verdict[] {
  const { brief, closing, clearance } = thread;
  if (thread.erased) return [];
  if (awaitsRuling(thread)) {
    // With no options, nothing would tell whether another decision lets the action go ahead.
    if (brief?.action) return brief.proceedOn ? ["approve", "reject", "override"] : ["approve", "reject"];
    return closing?.facts.hasDecision ? ["approve", "reject", "override"] : ["reject", "override"];
  }
  if (clearance === "go") return thread.redemption ? [] : ["reject"];
  if (!closing?.facts.votedDown || thread.ruling || !isLive(thread)) return [];
  return brief?.proceedOn ? ["override"] : ["approve"];
}
