import type { Thread } from "./thread.js";
import type { Clearance, Status } from "./vocabulary.js";

/** The clearance of a thread that has just closed. */
export function clearanceOnClosing({ origin, brief }: Thread, status: Status): Clearance {
  // An imported thread is history: nothing may go ahead on it, and nobody is asked to rule.
  if (origin?.kind === "import") return "no-go";
  if (status === "escalated" || brief?.riskTier === "T3" || brief?.riskTier === "T4") return "pending";
  return status === "decided" ? "go" : "no-go";
}
