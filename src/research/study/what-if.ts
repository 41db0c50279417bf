import type { CrossModel } from "../../domain/cross-model/schemas.js";
import { type Council, standings, tally } from "../../domain/cross-model/standing.js";
import { decide, type NewEntry } from "../../domain/decide.js";
import type { LedgerEvent, Step, TurnFacts } from "../../domain/facts.js";
import { commandsOf, type PastCommand } from "../../domain/history.js";
import { fold, noThread } from "../../domain/thread.js";
import type { Data } from "../../domain/vocabulary.js";
import { observe } from "./observation.js";
import type { WhatIfPolicy } from "./options.js";
import { type Case, caseOf, endingOf, isVoted } from "./protocols.js";

const worded = (position: number | null): string | null => (position === null ? null : `answer ${position}`);

function standInBrief({ roster, options, maxRounds, budget }: CrossModel["brief"]): Data {
  return {
    question: "erased",
    modelBindings: roster,
    options: options > 0 ? Array.from({ length: options }, (_, position) => worded(position)) : undefined,
    maxRounds,
    tokenBudget: budget?.tokens,
    tokensPerTurn: budget?.perTurn,
  };
}

function standInSynthesis(facts: CrossModel["synthesis"]): Data {
  const { source, convergence, dissenters, confidence, membersConfidence, final } = facts;
  // A confidence equal to the members' is taken to be the default, which the chair left to the engine.
  const own = { final, confidence: confidence === membersConfidence ? undefined : confidence };
  if (source === "computed") return own;
  return { ...own, convergence, decision: "erased", minorityReport: { raisedBy: dissenters } };
}

function payloadOf({ kind, facts }: { kind: LedgerEvent["kind"]; facts: Data }): Data {
  const { position, confidence, changed, dissents } = facts as CrossModel["critique"];
  switch (kind) {
    case "council_convened":
      return standInBrief(facts as CrossModel["brief"]);
    case "council_proposal":
      return { answer: worded(position), confidence };
    case "council_critique":
      return {
        revisedAnswer: worded(position),
        confidence,
        changedMind: changed,
        residualDissent: dissents ? "erased" : null,
      };
    case "council_synthesis":
      return standInSynthesis(facts as CrossModel["synthesis"]);
    default:
      return { scope: facts.scope, reason: facts.reason, member: facts.member };
  }
}

/** An erased cross-model thread with made-up words, from which the decider establishes the same facts. */
const withStandIns = (events: readonly LedgerEvent[]): LedgerEvent[] =>
  events.map((event) => ({ ...event, data: payloadOf(event) }));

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
  for (const past of commandsOf(events)) {
    const { type, data } = past.command;
    const { step } = thread;
    if (type === "convene") {
      accepts(past, briefUnder(policy, data, recorded));
    } else if (type === "synthesize" && step?.type === type) {
      const written = past.events[0]?.facts as unknown as TurnFacts & CrossModel["synthesis"];
      const kept = stillApplies(written, recorded, thread as Council) && accepts(past, data);
      if (!kept && !accepts(past, {})) return undefined;
    } else if (step?.type === stepThen?.type && step?.round === stepThen?.round) {
      accepts(past, data);
    }
    if (thread.status !== "open")
      return thread.status === "skipped" ? undefined : { thread: thread as Council, entries: transcript };
    stepThen = past.events.at(-1)?.facts.opens ?? stepThen;
  }
  return undefined;
}

/** A closed thread as it would have gone under another policy. Only cross-model councils are replayed. */
export function caseUnder(policy: WhatIfPolicy, events: readonly LedgerEvent[], group: string): Case {
  const thread = fold(events) as Council;
  const recorded = caseOf(events, group, thread);
  if (!isVoted(recorded)) return recorded;
  const replayed = replayUnder(policy, thread.erased ? withStandIns(events) : events, thread);
  if (!replayed) return { ...recorded, undetermined: true };
  // Only later turns are ever dropped, so positions and the outcome mean the same in both threads.
  const detail = observe(replayed.thread, recorded.detail.same);
  return { ...recorded, ...endingOf(replayed.thread, replayed.entries), detail, recorded };
}
