import { checked } from "../check.js";
import { refuse } from "../errors.js";
import { inferFamily } from "../families.js";
import { notConvened, type Sequel } from "../protocol.js";
import { checkRoster, seatsOf } from "../roster.js";
import type { Settings } from "../settings.js";
import { type Data, MAX_MEMBERS } from "../vocabulary.js";
import { optionKey } from "./answers.js";
import { budgetOf, cutsToFit } from "./budget.js";
import { type Brief, briefSchema, type CrossModel, type Policy, policySchema } from "./schemas.js";

type Facts = CrossModel["brief"];

function policyInForce(asked: Policy | null | undefined, configured: Policy | undefined): Facts["policy"] {
  return {
    adoptAt: asked?.adoptAt ?? configured?.adoptAt ?? 0.85,
    escalateBelow: asked?.escalateBelow ?? configured?.escalateBelow ?? 0.6,
    strongShare: asked?.strongShare ?? configured?.strongShare ?? 0.75,
    earlyStop: asked?.earlyStop ?? configured?.earlyStop ?? false,
  };
}

const isAmong = (name: string, classes: readonly string[]): boolean => classes.map(optionKey).includes(optionKey(name));

function isRoutine({ decisionClass, policy }: Brief, configured: Policy | undefined): boolean {
  if (decisionClass == null) return false;
  const classes = policy?.decisionClasses ?? configured?.decisionClasses;
  return isAmong(decisionClass, ["routine"]) || (classes != null && !isAmong(decisionClass, classes));
}

export function convene(
  data: Data,
  settings: Settings,
  imported: boolean,
): { facts: Facts; sequel: Sequel<CrossModel> } {
  const brief = checked(briefSchema, data);
  const options = brief.options ?? [];
  if (new Set(options.map(optionKey)).size < options.length) {
    refuse("INVALID_COMMAND", "Two options are the same but for case or outer spaces. Remove one.", "data.options");
  }
  const seats = seatsOf(brief.modelBindings);
  // A study may hold a model on its own, as a baseline.
  checkRoster(seats, imported ? 1 : 2, MAX_MEMBERS, "data.modelBindings");
  const facts: Facts = {
    roster: seats.map(({ id, model, family }) => ({
      id,
      model: model ?? undefined,
      family: family ?? (model ? inferFamily(model) : undefined) ?? inferFamily(id),
    })),
    maxRounds: brief.maxRounds ?? 2,
    options: options.length,
    policy: policyInForce(brief.policy, settings.policy),
    routine: isRoutine(brief, settings.policy) || undefined,
    budget: budgetOf(brief),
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

export function loosens(data: Data, { policy: configured }: Settings): string | undefined {
  if (data.policy == null) return undefined;
  const asked = policySchema.safeParse(data.policy).data;
  const wanted = policyInForce(asked, configured);
  const floor = policyInForce(undefined, configured);
  const allowed = configured?.decisionClasses;
  const looser =
    (["adoptAt", "escalateBelow", "strongShare"] as const).find((key) => wanted[key] < floor[key]) ??
    (wanted.earlyStop && !floor.earlyStop ? "earlyStop" : undefined) ??
    (allowed && asked?.decisionClasses?.some((name) => !isAmong(name, allowed)) ? "decisionClasses" : undefined);
  return looser && `data.policy.${looser}`;
}
