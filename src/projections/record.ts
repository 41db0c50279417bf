import { expiresAt, ruleBy } from "../domain/clearance.js";
import type { HaltData, ResolveData, RuleData, SkipData } from "../domain/command.js";
import type { LedgerEvent } from "../domain/facts.js";
import type { SignOff } from "../domain/sign-off.js";
import type { Terms } from "../domain/terms.js";
import {
  awaitsRuling,
  fold,
  gateOf,
  inRosterOrder,
  isConvened,
  isRelayed,
  said,
  type Thread,
  underRules1,
} from "../domain/thread.js";
import type { CommonRecord } from "./common-schema.js";
import { chairIsMember, membersOf } from "./members.js";
import type { Particulars } from "./projection.js";
import { projectionOf } from "./projections.js";
import type { ConsultationRecord } from "./record-schema.js";
import { spendingOf } from "./spending.js";

type Events = readonly LedgerEvent[];

const optionsOf = (events: Events): string[] | undefined =>
  said<{ options: string[] | null }>(events, 0).options ?? undefined;

function rulingOf({ ruling }: Thread, events: Events): CommonRecord["ruling"] {
  if (!ruling) return null;
  const { reason = null, ...data } = said<RuleData>(events, ruling.seq);
  const { verdict, position } = ruling.facts;
  const option = position === undefined ? undefined : optionsOf(events)?.[position];
  return {
    ...data,
    ...(option && { decision: option }),
    verdict,
    reason,
    by: ruling.actor,
    at: events[ruling.seq]?.t as string,
  };
}

function haltOf({ halts, length, status }: Thread, events: Events): CommonRecord["halted"] {
  const last = halts.at(-1);
  if (status !== "open" || last?.seq !== length - 1) return null;
  return {
    reason: last.facts.reason,
    detail: said<HaltData>(events, last.seq).detail ?? null,
    at: events[last.seq]?.t as string,
  };
}

const signOffOf = (thread: Thread, events: Events): CommonRecord["signOff"] =>
  inRosterOrder(thread, thread.signOffs).map(({ actor, seq, facts: { endorse, confidence, proceed = null } }) => ({
    member: actor,
    endorse,
    confidence,
    reason: said<SignOff>(events, seq).reason ?? null,
    proceed,
  }));

function outcomeOf({ outcome }: Thread, events: Events): CommonRecord["outcome"] {
  if (!outcome) return null;
  const { position, correct } = outcome.facts;
  const data = events[outcome.seq]?.data
    ? said<ResolveData>(events, outcome.seq)
    : { answer: null, correct: correct ?? null };
  const option = position === undefined ? undefined : optionsOf(events)?.[position];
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
  const given = brief ? said<Terms & { context: string }>(events, 0) : {};
  const { context, action } = given;
  // Under rules 1 these keys were the caller's own, and may hold anything.
  const { files, metadata }: Terms = underRules1(thread) ? {} : given;
  const options = brief?.proceedOn && optionsOf(events);
  const proceedOn = options ? brief?.proceedOn?.map((place) => options[place] as string) : undefined;
  const { redemption, closing } = thread;
  const { tokensSpent, tokensPartial, cost } = spendingOf(events);
  const { question, members, decision, confidence, notes, ...fields } = particularsOf(thread, events);
  const ruling = rulingOf(thread, events);
  // A person who approves an action that had no majority lets it go ahead as its first option says.
  const cleared = ruling?.verdict === "override" ? ruling.decision : (decision ?? (brief?.action && proceedOn?.[0]));
  // A turn with a stage, such as an adversary's last look, stands outside the rounds.
  const spoken = [...thread.proposals, ...thread.critiques].filter(({ facts }) => !facts.stage);
  const common: CommonRecord = {
    threadId: first.threadId,
    protocol: brief?.protocol ?? null,
    rules: brief?.rules ?? null,
    question,
    context: context ?? null,
    tags: brief?.tags ?? {},
    riskTier: brief?.riskTier ?? null,
    action: action ?? null,
    gatesAction: brief?.action !== undefined,
    proceedOn: proceedOn ?? null,
    files: files?.map(({ name }) => name) ?? null,
    metadata: metadata ?? null,
    convenedBy: thread.convenedBy ?? null,
    relayed: isRelayed(thread),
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
    signOff: signOffOf(thread, events),
    votedDown: closing?.facts.votedDown ?? false,
    askedAgain: closing?.facts.askedAgain ?? null,
    awaitingRuling: awaitsRuling(thread),
    ruleBy: ruleBy(thread, events) ?? null,
    unruled: thread.expired,
    clearance,
    clearedDecision: clearance === "go" ? (cleared ?? null) : null,
    expiresAt: expiresAt(thread, events) ?? null,
    redeemed: redemption
      ? { by: redemption.facts.by ?? redemption.actor, at: events[redemption.seq]?.t as string }
      : null,
    ruling,
    outcome: outcomeOf(thread, events),
    tokensSpent,
    tokensPartial,
    cost,
    halted: haltOf(thread, events),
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
