import type { ResolveData, RuleData, SkipData } from "../domain/command.js";
import type { LedgerEvent } from "../domain/facts.js";
import { awaitsRuling, fold, gateOf, isConvened, said, type Thread } from "../domain/thread.js";
import type { CommonRecord } from "./common-schema.js";
import { chairIsMember, membersOf } from "./members.js";
import type { Particulars } from "./projection.js";
import { projectionOf } from "./projections.js";
import type { ConsultationRecord } from "./record-schema.js";

type Events = readonly LedgerEvent[];

function tokensSpent(events: Events): CommonRecord["tokensSpent"] {
  const spent = { input: 0, output: 0, thinking: 0, unknownTurns: 0 };
  for (const { kind, tokens } of events) {
    spent.input += tokens?.input ?? 0;
    spent.output += tokens?.output ?? 0;
    spent.thinking += tokens?.thinking ?? 0;
    const counted = (tokens?.input ?? tokens?.output ?? tokens?.thinking) !== undefined;
    if (!counted && (kind === "council_proposal" || kind === "council_critique")) spent.unknownTurns++;
  }
  return spent;
}

function rulingOf({ ruling }: Thread, events: Events): CommonRecord["ruling"] {
  if (!ruling) return null;
  const { reason = null, ...data } = said<RuleData>(events, ruling.seq);
  return { ...data, verdict: ruling.facts.verdict, reason, by: ruling.actor, at: events[ruling.seq]?.t as string };
}

function outcomeOf({ outcome }: Thread, events: Events): CommonRecord["outcome"] {
  if (!outcome) return null;
  const { position, correct } = outcome.facts;
  const data = events[outcome.seq]?.data
    ? said<ResolveData>(events, outcome.seq)
    : { answer: null, correct: correct ?? null };
  const option = position === undefined ? undefined : said<{ options: string[] | null }>(events, 0).options?.[position];
  return { ...data, ...(option && { answer: option }), by: outcome.actor, at: events[outcome.seq]?.t as string };
}

function particularsOf(thread: Thread, events: Events): Particulars {
  if (isConvened(thread)) return projectionOf(thread.brief.protocol).fields(thread, events);
  return { question: said<SkipData>(events, 0).question ?? null, decision: null, confidence: null, notes: [] };
}

/** One thread, projected for reading. `events` starts with its first. */
export function recordOf(events: Events): ConsultationRecord {
  const thread = fold(events);
  const first = events[0] as LedgerEvent;
  const { brief, status, clearance } = thread;
  const { context, action } = brief ? said<{ context: string; action: string }>(events, 0) : {};
  const { question, members, decision, confidence, notes, ...fields } = particularsOf(thread, events);
  const ruling = rulingOf(thread, events);
  const spent = tokensSpent(events);
  // A turn with a stage, such as an adversary's last look, stands outside the rounds.
  const spoken = [...thread.proposals, ...thread.critiques].filter(({ facts }) => !facts.stage);
  const common: CommonRecord = {
    threadId: first.threadId,
    protocol: brief?.protocol ?? null,
    question,
    context: context ?? null,
    tags: brief?.tags ?? {},
    riskTier: brief?.riskTier ?? null,
    action: action ?? null,
    runId: first.runId ?? null,
    origin: thread.origin ?? null,
    supplied: events.filter(({ facts }) => facts.supplied).map(({ seq }) => seq),
    convenedAt: first.t,
    closedAt: events.find(({ facts }) => facts.status !== "open")?.t ?? null,
    status,
    waitingFor: thread.step?.actors ?? [],
    members: members ?? membersOf(thread),
    rounds: new Set(spoken.map(({ facts }) => facts.round)).size,
    decision,
    confidence,
    gate: gateOf(thread) ?? null,
    awaitingRuling: awaitsRuling(thread),
    clearance,
    clearedDecision: clearance !== "go" ? null : ruling?.verdict === "override" ? (ruling.decision ?? null) : decision,
    ruling,
    outcome: outcomeOf(thread, events),
    tokensSpent: spent,
    tokensPartial:
      spent.unknownTurns > 0 ||
      events.some(({ data }) => (data?.call as { partial?: unknown } | null)?.partial === true),
    skipped: thread.skips.map(({ seq, facts: { scope, reason, member = null } }) => {
      const { detail } = said<SkipData>(events, seq);
      return { scope, reason, member, ...(detail && { detail }) };
    }),
    notes: chairIsMember(thread) ? [...notes, "chair-is-member"] : notes,
    erased: thread.erased,
    events: events.length,
    head: events.at(-1)?.hash as string,
  };
  return Object.assign(common, fields) as ConsultationRecord;
}
