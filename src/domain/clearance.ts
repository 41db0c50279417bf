import type { Origin } from "./facts.js";
import type { Thread } from "./thread.js";
import type { Clearance, Status } from "./vocabulary.js";

/** An imported thread is history: nothing may go ahead on it, and nobody is asked to rule. */
export const clearanceWhileOpen = (origin: Origin | undefined): Clearance =>
  origin?.kind === "import" ? "no-go" : "pending";

export function clearanceOnClosing({ origin, brief }: Thread, status: Status): Clearance {
  if (origin?.kind === "import") return "no-go";
  if (status === "escalated" || brief?.riskTier === "T3" || brief?.riskTier === "T4") return "pending";
  return status === "decided" ? "go" : "no-go";
}
