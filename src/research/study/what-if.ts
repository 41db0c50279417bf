import { isDeepStrictEqual } from "node:util";
import type { CrossModel } from "../../domain/cross-model/schemas.js";
import { type Council, standings, tally } from "../../domain/cross-model/standing.js";
import { decide, type NewEntry } from "../../domain/decide.js";
import type { LedgerEvent, Step, TurnFacts } from "../../domain/facts.js";
import { commandsOf, type PastCommand } from "../../domain/history.js";
import { noThread } from "../../domain/thread.js";
import { type Data, ENGINE, SIGN_OFF } from "../../domain/vocabulary.js";
import { observe } from "./observation.js";
import type { WhatIfPolicy } from "./options.js";
import { caseWith, type Voted } from "./protocols.js";

const worded = (position: number | null): string | null => (position === null ? null : `answer ${position}`);

function standInBrief(brief: Council["brief"]): Data {
  const { roster, options, maxRounds, budget, tags, action, proceedOn, signOff } = brief;
  return {
    question: "erased",
    modelBindings: roster,
    options: options > 0 ? Array.from({ length: options }, (_, position) => worded(position)) : undefined,
    maxRounds,
    tokenBudget: budget?.tokens,
    tokensPerTurn: budget?.perTurn,
    tags,
    action: action && "erased",
    proceedOn: action && proceedOn?.map(worded),
    signOff,
  };
}

function standInSynthesis(facts: CrossModel["synthesis"], { brief }: Council): Data {
  const { source, convergence, dissenters, confidence, membersConfidence, chairConfidence, verbatim, final } = facts;
  // Rules 1 did not record the chair's own confidence. One that equals the members' is taken as left out.
  const chairs = brief.rules > 1 || confidence === membersConfidence ? chairConfidence : confidence;
  const own = { final, confidence: chairs, decision: brief.options > 0 || verbatim ? undefined : "erased" };
  return source === "computed" ? own : { ...own, convergence, minorityReport: { raisedBy: dissenters } };
}

function payloadOf({ kind, facts }: { kind: LedgerEvent["kind"]; facts: Data }, thread: Council): Data {
  const { position, confidence, changed, dissents } = facts as CrossModel["critique"];
  if (kind === "council_convened") return standInBrief(thread.brief);
  if (kind === "council_synthesis") return standInSynthesis(facts as CrossModel["synthesis"], thread);
  if (kind === "council_proposal") return { answer: worded(position), confidence };
  if (kind !== "council_critique") return { scope: facts.scope, reason: facts.reason, member: facts.member };
  if (facts.stage === SIGN_OFF) return { endorse: facts.endorse, proceed: facts.proceed, confidence };
  return {
    revisedAnswer: worded(position),
    confidence,
    changedMind: changed,
    residualDissent: dissents ? "erased" : null,
  };
}

/** An erased cross-model thread with made-up words, from which the decider establishes the same facts. */
const withStandIns = (events: readonly LedgerEvent[], thread: Council): LedgerEvent[] =>
  events.map((event) => ({ ...event, data: event.actor === ENGINE ? {} : payloadOf(event, thread) }));

/** A limit on rounds can only be lowered: a shorter thread stays as it was. */
function briefUnder({ maxRounds: most, ...policy }: WhatIfPolicy, brief: Data, recorded: Council): Data {
  const maxRounds = most !== undefined && most < recorded.brief.maxRounds ? most : brief.maxRounds;
  return { ...brief, maxRounds, policy: { ...(brief.policy as Data), ...policy } };
}

/** Whether what the chair wrote after a later round is still about the answers that now stand. */
function stillApplies(written: TurnFacts & CrossModel["synthesis"], recorded: Council, now: Council): boolean {
  const round = now.step?.round ?? 0;
  if (written.round === round) return true;
  if (written.source === "computed") return written.position === tally(standings(now)).position;
  return !recorded.critiques.some(({ facts }) => facts.round > round && facts.round <= written.round && facts.changed);
}

/**
 * Sends a closed thread's commands through the decider again under another policy, dropping those that are no longer
 * owed. It gives nothing if the thread would need a turn that was never written.
 */
function replayUnder(
  policy: WhatIfPolicy,
  events: readonly LedgerEvent[],
  recorded: Council,
): { thread: Council; entries: NewEntry[] } | undefined {
  let thread = noThread;
  const transcript: NewEntry[] = [];
  const accepts = ({ command, circumstances }: PastCommand, data: Data): boolean => {
    const decision = decide(thread, transcript, { ...command, data }, circumstances);
    if ("refused" in decision) return false;
    transcript.push(...decision.entries);
    thread = decision.thread;
    return true;
  };

  let stepThen: Step | undefined;
  // A member signed one text after its own last turn. If anything before that differs, its word is not known.
  let unchanged = true;
  for (const past of commandsOf(events)) {
    const { type, data } = past.command;
    const { step } = thread;
    const isOwed = step?.type === stepThen?.type && step?.round === stepThen?.round && step?.stage === stepThen?.stage;
    if (step?.stage === SIGN_OFF && !(isOwed && unchanged)) return undefined;
    if (type === "convene") {
      if (!accepts(past, briefUnder(policy, data, recorded))) return undefined;
    } else if (type === "synthesize" && step?.type === type) {
      const written = past.events[0]?.facts as unknown as TurnFacts & CrossModel["synthesis"];
      const kept = stillApplies(written, recorded, thread as Council) && accepts(past, data);
      if (!kept && !accepts(past, { final: data.final })) return undefined;
      unchanged &&= kept;
    } else if (!(isOwed && accepts(past, data))) {
      unchanged = false;
    }
    if (thread.status !== "open")
      return thread.status === "skipped" ? undefined : { thread: thread as Council, entries: transcript };
    stepThen = past.events.at(-1)?.facts.opens ?? stepThen;
  }
  return undefined;
}

/** A closed thread as it would have gone under another policy, by the rules that it was held under. */
export function caseUnder(
  policy: WhatIfPolicy,
  events: readonly LedgerEvent[],
  thread: Council,
  recorded: Voted,
): Voted {
  const weighsOptions = typeof policy.gate === "object" && Object.keys(policy.gate.options ?? {}).length > 0;
  // An erased thread no longer says which option it chose.
  if (thread.erased && weighsOptions && thread.brief.options > 0) return { ...recorded, undetermined: true };
  const replayed = replayUnder(policy, thread.erased ? withStandIns(events, thread) : events, thread);
  if (!replayed) return { ...recorded, undetermined: true };
  // Only later turns are ever dropped, so positions and the outcome mean the same in both threads.
  const detail = observe(replayed.thread, recorded.detail.same);
  const sameTurns =
    replayed.thread.critiques.length === thread.critiques.length &&
    isDeepStrictEqual(detail.seats, recorded.detail.seats);
  // Shared, to halve the memory of a what-if on thresholds.
  if (sameTurns) Object.assign(detail, { seats: recorded.detail.seats });
  return caseWith(recorded, replayed.thread, replayed.entries, detail, recorded);
}
