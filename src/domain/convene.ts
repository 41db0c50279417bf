import { checked } from "./check.js";
import { listed, refuse } from "./errors.js";
import type { BriefFacts, Origin } from "./facts.js";
import { policyInForce } from "./policy.js";
import type { Sequel } from "./protocol.js";
import { DEFAULT_PROTOCOL, protocolNamed } from "./protocols.js";
import type { Settings } from "./settings.js";
import { barFor, refuseUnknownKeys, termsFacts, termsSchema } from "./terms.js";
import type { Convened } from "./thread.js";
import { type Data, PROMPTS_VERSION, type ProtocolName, RULES_VERSION } from "./vocabulary.js";

/** What decides a `convene` besides its brief. */
export interface Convening {
  readonly settings: Settings;
  readonly seed: number;
  /**
   * In a replay or a fork, what was established the first time. The versions, and all that was looked up in a list
   * that may have grown since, are taken from here.
   */
  readonly recorded?: Convened["brief"] | undefined;
}

/** Judges a brief: the facts of a thread's first event, and what follows it. */
export function convene(
  data: Data,
  { settings, seed, recorded }: Convening,
  origin?: Origin,
): { facts: Convened["brief"]; sequel: Sequel } {
  const name = (data.protocol ?? DEFAULT_PROTOCOL) as ProtocolName;
  const protocol = protocolNamed(name);
  const { rules, prompts } = recorded ?? { rules: RULES_VERSION, prompts: PROMPTS_VERSION };
  const imported = origin?.kind === "import" && !origin.signsOff;
  if (rules > 1) refuseUnknownKeys(data, protocol.schemas.briefSchema);
  const terms = rules > 1 ? checked(termsSchema, data) : undefined;
  const bar = terms && !imported ? barFor(data, settings) : undefined;

  const { rosterField } = protocol;
  const seated = bar?.members && data[rosterField] == null ? { ...data, [rosterField]: bar.members } : data;
  const { facts: own, sequel } = protocol.convene(seated, settings, imported, recorded);
  const tags = (data.tags ?? undefined) as BriefFacts["tags"];
  if (tags && Object.hasOwn(tags, "__proto__")) {
    refuse("INVALID_COMMAND", "A tag's key must be an identifier.", "data.tags");
  }
  const facts = { protocol: name, rules, prompts, seed, tags, riskTier: data.riskTier ?? undefined, ...own };
  if (!terms) return { facts: facts as Convened["brief"], sequel };

  if (bar?.members && sequel.opens && sequel.opens.actors.toSorted().join() !== bar.members.toSorted().join()) {
    refuse(
      "ROSTER_INVALID",
      `For this action the operator requires exactly ${listed(bar.members)} to sit. Leave ${rosterField} out, and allow a budget for all.`,
      `data.${rosterField}`,
    );
  }
  const { run, ...agreed } = termsFacts(data, (data.options ?? []) as string[], bar, recorded);
  const policy = own.policy ?? { escalateBelow: policyInForce(terms.policy, settings.policy).escalateBelow };
  // An import's or a fork's turns are copied in, so no runner takes them.
  return { facts: { ...facts, ...agreed, policy, run: origin ? undefined : run } as Convened["brief"], sequel };
}
