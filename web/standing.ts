import { projectionOf } from "../src/projections/projections.js";
import type { Summary } from "../src/projections/summary.js";
import type { Colour } from "./parts.js";

type Standing = Pick<Summary, "protocol" | "clearance" | "status" | "erased" | "action" | "redeemed" | "expiresAt">;

export const isAdvice = (protocol: Summary["protocol"]): boolean =>
  protocol !== null && !!projectionOf(protocol).advice;

/** The clearance in a word or two. `pending` has two meanings, and only one of them asks something of the reader. */
export function standingOf(
  { protocol, clearance, status, erased, action, redeemed, expiresAt }: Standing,
  now: string,
): [string, Colour] {
  if (status === "open") return ["In session", "busy"];
  if (redeemed) return ["Redeemed", "plain"];
  if (erased) return ["History", "plain"];
  if (isAdvice(protocol)) return [status === "skipped" ? "Stopped" : "Answered", "plain"];
  if (clearance === "pending") return ["Needs a ruling", "caution"];
  if (clearance === "no-go") return ["No-go", "bad"];
  if (expiresAt && now > expiresAt) return ["Expired", "bad"];
  // Under rules 1 the members never saw the action.
  return action !== null && !expiresAt ? ["Not cleared", "bad"] : ["Go", "good"];
}
