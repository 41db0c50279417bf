import { isLive } from "./clearance.js";
import type { Gate, SignOffFacts, Step, SynthesisFacts } from "./facts.js";
import type { Backing, GateRules, Reasons, Support } from "./protocol.js";
import { droppedForBudget, isLost, isMostOf, mostModelsBack, unsignedSupport } from "./support.js";
import { type Convened, isRelayed, underRules1 } from "./thread.js";
import { SIGN_OFF } from "./vocabulary.js";

// What happens between the end of a deliberation and its clearance. It is the same for every protocol.

/** The closing event's facts. */
export type Closing = Omit<SynthesisFacts, "round">;

export type Ending = { readonly closes: Closing } | { readonly opens: Step } | { readonly needs: "askedAgain" };

type SignOffs = ReadonlyMap<string, Omit<SignOffFacts, "round">>;

/** The strictest action that has a reason, with that action's reasons. */
function gateFrom(escalate: Reasons, flag: Reasons): Gate {
  const holding = (reasons: Reasons): string[] => Object.keys(reasons).filter((key) => reasons[key]);
  const grave = holding(escalate);
  if (grave.length > 0) return { action: "escalate", reasons: grave };
  const reasons = holding(flag);
  return { action: reasons.length > 0 ? "adopt-flagged" : "adopt", reasons };
}

/** An action with no options was never voted on, so everyone is asked about it. */
function signersOf({ brief, origin }: Convened, { roster }: Support, { signers }: Backing): readonly string[] {
  if (origin?.kind === "import" && !origin.signsOff) return [];
  return brief.action && !brief.proceedOn ? roster : roster.filter((member) => signers.includes(member));
}

function judge(
  thread: Convened,
  rules: GateRules,
  backing: Backing,
  signOffs: SignOffs | undefined,
  more: Reasons,
): Closing {
  const { action, proceedOn } = thread.brief;
  const unsigned = unsignedSupport(thread, backing.backers);
  const { roster } = unsigned;
  const said = [...(signOffs?.values() ?? [])];
  const refused = isMostOf(roster, said.filter(({ proceed }) => proceed === false).length);
  const backers = new Map(unsigned.backers);
  for (const member of signOffs ? signersOf(thread, unsigned, backing) : []) {
    const word = isLost(thread, member) ? undefined : signOffs?.get(member);
    // Once the action is refused, the gate is about the text alone.
    if (word?.endorse && (refused || word.proceed !== false)) backers.set(member, word.confidence);
    else backers.delete(member);
  }
  const support = { roster, backers, signed: signOffs !== undefined };
  const { hasDecision, position, escalate, flag, facts } = rules.assess(thread, support);

  const heard = roster.filter((member) => !isLost(thread, member)).length;
  const backed = backing.needsAll ? backers.size === roster.length : isMostOf(roster, backers.size);
  // Where nobody signs, the backers are the votes, and too few of them are no quorum.
  const voted = !signOffs && !backing.needsAll;
  const gate = gateFrom(
    {
      ...escalate,
      "no-quorum": escalate["no-quorum"] || !isMostOf(roster, heard) || (hasDecision && voted && !backed),
      "not-endorsed": hasDecision && !voted && !backed,
      "one-model": hasDecision && backed && !mostModelsBack(thread, support),
      "self-reported": action !== undefined && !action.bar?.relayed && isRelayed(thread),
      ...more,
    },
    {
      ...flag,
      objection: said.some(({ endorse, proceed }) => !endorse || proceed === false),
      "down-scoped": droppedForBudget(thread).length > 0,
    },
  );
  const against = typeof position === "number" && proceedOn?.includes(position) === false;
  return { ...facts, gate, hasDecision, votedDown: refused || against || undefined };
}

/** What follows once the deliberation is over, and again once the sign-off is. */
export function endOf(thread: Convened, rules: GateRules, step: Step, askedAgain: string | null | undefined): Ending {
  const backing = rules.backing(thread);
  const unsigned = unsignedSupport(thread, backing.backers);
  if (underRules1(thread)) {
    const { escalate, flag, hasDecision } = rules.assess(thread, unsigned);
    return { closes: { gate: gateFrom(escalate, flag), hasDecision } };
  }

  const gatesAction = thread.brief.action !== undefined && isLive(thread);
  if (gatesAction && askedAgain === undefined) return { needs: "askedAgain" };
  const earlier = (gatesAction && askedAgain) || undefined;
  const waived: Reasons = thread.brief.signOff === false ? { "not-endorsed": true } : {};
  const close = (signOffs: SignOffs | undefined): Closing => ({
    ...judge(thread, rules, backing, signOffs, { "asked-again": earlier !== undefined, ...waived }),
    askedAgain: earlier,
  });
  if (step.stage === SIGN_OFF) {
    return {
      closes: { ...close(new Map(thread.signOffs.map(({ actor, facts }) => [actor, facts]))), stage: SIGN_OFF },
    };
  }
  const signers = signersOf(thread, unsigned, backing);
  const asItStands = close(undefined);
  if (signers.length === 0 || !asItStands.hasDecision) return { closes: asItStands };

  // Nobody is paid to sign what would go to a person whatever they said.
  const actors = signers.filter((member) => !isLost(thread, member));
  const best = new Map(actors.map((member) => [member, { endorse: true, confidence: 1 }]));
  const { gate } = close(best);
  if (gate?.action === "escalate" || actors.length === 0) return { closes: { ...asItStands, gate } };
  return { opens: { type: "critique", round: step.round, stage: SIGN_OFF, actors } };
}
