import { checked } from "../check.js";
import { refuse } from "../errors.js";
import type { BriefFacts } from "../facts.js";
import { namedSeats } from "../families.js";
import { caseless } from "../normalized.js";
import { isAmong, type Policy, policyInForce } from "../policy.js";
import { notConvened, type Sequel } from "../protocol.js";
import { checkRoster, seatsOf } from "../roster.js";
import type { Settings } from "../settings.js";
import { type Data, MAX_MEMBERS } from "../vocabulary.js";
import { budgetOf, cutsToFit } from "./budget.js";
import { applyGate } from "./learned-gate.js";
import { type Brief, briefSchema, type CrossModel } from "./schemas.js";

type Facts = CrossModel["brief"];

function isRoutine({ decisionClass, policy }: Brief, configured: Policy | undefined): boolean {
  if (decisionClass == null) return false;
  const classes = policy?.decisionClasses ?? configured?.decisionClasses;
  return isAmong(decisionClass, ["routine"]) || (classes != null && !isAmong(decisionClass, classes));
}

/** A learned gate replaces the configured thresholds. Those that the brief itself asks for still hold. */
function policyOf(
  { policy, options, tags }: Brief,
  roster: Facts["roster"],
  configured: Policy | undefined,
): Facts["policy"] {
  const gate = policy?.gate ?? configured?.gate;
  if (!gate) return policyInForce(policy, configured);
  const thresholds = policyInForce(policy, { ...configured, adoptAt: 0, escalateBelow: 0, strongShare: 0 });
  return { ...thresholds, gate: applyGate(gate, roster, options ?? [], tags ?? {}) };
}

export function convene(
  data: Data,
  settings: Settings,
  imported: boolean,
  recorded?: BriefFacts & Facts,
): { facts: Facts; sequel: Sequel } {
  const rules1 = recorded?.rules === 1;
  const brief = checked(briefSchema, data);
  const options = brief.options ?? [];
  if (new Set(options.map(caseless)).size < options.length) {
    refuse("INVALID_COMMAND", "Two options are the same but for case or outer spaces. Remove one.", "data.options");
  }
  if (options.length === 1 && !recorded && !imported) {
    refuse("INVALID_COMMAND", "One option leaves nothing to decide. Give two or more.", "data.options");
  }
  const seats = seatsOf(brief.modelBindings);
  // A study may hold a model on its own, as a baseline. It has no quorum, so it clears nothing.
  checkRoster(seats, imported || recorded || brief.baseline === true ? 1 : 2, MAX_MEMBERS, "data.modelBindings");
  const roster = namedSeats(seats, recorded?.roster);
  const facts: Facts = {
    roster,
    maxRounds: brief.maxRounds ?? 2,
    options: options.length,
    policy: policyOf(brief, roster, settings.policy),
    baseline: (seats.length === 1 && !imported && !rules1) || undefined,
    routine: isRoutine(brief, settings.policy) || undefined,
    budget: rules1
      ? budgetOf(brief, {}, false)
      : budgetOf(brief, data, !imported && options.length === 0 && data.signOff !== false),
  };
  if (facts.routine) return { facts, sequel: notConvened("routine") };
  const skips = cutsToFit(facts);
  if (!skips) return { facts, sequel: notConvened("budget") };
  const actors = seats.map(({ id }) => id).filter((id) => !skips.some(({ member }) => member === id));
  return { facts, sequel: { skips, opens: { type: "propose", round: 1, actors } } };
}

/** Class names are free text and so are not among the facts. Whether they let this council sit is. */
export const settingsOf = ({ policy, routine }: Facts): Settings => ({
  policy: routine ? { ...policy, decisionClasses: [] } : policy,
});
