import { deserialize, serialize } from "node:v8";
import { deflateSync, inflateSync } from "node:zlib";
import { gradesOf } from "../../domain/cross-model/outcome.js";
import type { CrossModel } from "../../domain/cross-model/schemas.js";
import type { Council } from "../../domain/cross-model/standing.js";
import { LedgerError } from "../../domain/errors.js";
import type { Facts, LedgerEvent, OutcomeFacts } from "../../domain/facts.js";
import { fold, underRules1 } from "../../domain/thread.js";
import { loadEvents, type OnProgress } from "../../handlers/storage.js";
import { type SealedEvent, unseal } from "../../integrity/seal.js";
import type { EventStore, Scan } from "../../stores/store.js";
import { byText } from "../order.js";
import { grade } from "./grading.js";
import { evidenceOf } from "./observation.js";
import { groupOf, type StudyOptions } from "./options.js";
import { type Case, caseOf, isVoted, sourceOf, type Voted } from "./protocols.js";
import { sum } from "./statistics.js";

/** What was found in the log. */
export interface Collection {
  /** Graded, with each unit's cases side by side. */
  readonly cases: Case[];
  /** What imported files show about their number of options, each sign before its file's name: see `scores.ts`. */
  readonly sources: Set<`${"one-option" | "many-options" | "councils"} ${string}`>;
  readonly leftOut: Record<"open" | "skipped" | "forks", number>;
}

/** What was found in one share of the log. A thread's latest outcome may be the last event, so grading comes later. */
export interface Share extends Omit<Collection, "cases"> {
  /** Compressed if they must leave a worker, or if text is read: its garbage grows the heap to several times what is kept. */
  readonly packs: (Uint8Array | Case[])[];
  readonly outcomes: Map<string, OutcomeFacts & { readonly t: string }>;
  readonly erased: Set<string>;
}

const CASES_A_PACK = 500;

// Copied, since zlib's result may be a view of a far larger buffer.
const packed = (cases: readonly Case[]): Uint8Array => new Uint8Array(deflateSync(serialize(cases), { level: 1 }));

function noteSource({ sources }: Share, facts: Facts): void {
  const source = sourceOf(facts);
  if (source === undefined || facts.protocol !== "cross-model") return;
  const { options, roster } = facts as Facts & CrossModel["brief"];
  if (options === 1) sources.add(`one-option ${source}`);
  if (options > 2) sources.add(`many-options ${source}`);
  if (roster.length > 1) sources.add(`councils ${source}`);
}

export interface Query extends StudyOptions {
  /** Also gathers what a learned gate weighs. */
  readonly withEvidence?: true;
}

/** Rules 1 wrote no grades into an outcome's facts, so they are taken from the text while it lasts. */
async function gradesFromText(store: EventStore, threadId: string): Promise<OutcomeFacts> {
  const events = await loadEvents(store, threadId);
  const thread = fold(events) as Council;
  try {
    return gradesOf(thread, events, events[thread.outcome?.seq ?? -1]?.data ?? {});
  } catch (error) {
    if (error instanceof LedgerError) return {};
    throw error;
  }
}

/** Reduces each closed thread of a share of the log to a case. */
export async function collect(
  store: EventStore,
  options: Query,
  share: Scan["share"],
  onProgress?: OnProgress,
): Promise<Share> {
  const leftOut = { open: 0, skipped: 0, forks: 0 };
  const found: Share = { packs: [], outcomes: new Map(), erased: new Set(), sources: new Set(), leftOut };
  const { packs, outcomes, erased } = found;
  const { policy, withEvidence = false } = options;
  const cases: Case[] = [];
  const pack = share?.part || policy || withEvidence ? packed : (some: Case[]): Case[] => some;
  const whatIf = policy && (await import("./what-if.js")).caseUnder;
  const open = new Map<string, LedgerEvent[]>();
  const ungraded = new Set<string>();

  function isWanted({ facts }: LedgerEvent): boolean {
    noteSource(found, facts);
    if (groupOf(options, facts) === undefined) return false;
    if (facts.origin?.kind !== "fork" || options.forks) return true;
    leftOut.forks++;
    return false;
  }

  function add(events: readonly LedgerEvent[]): void {
    const [{ threadId, facts, data }, thread] = [events[0] as LedgerEvent, fold(events)];
    if (thread.status === "open" || thread.status === "skipped") {
      leftOut[thread.status]++;
      return;
    }
    const recorded = caseOf(events, groupOf(options, facts) as string, thread);
    if (cases.length >= CASES_A_PACK) packs.push(pack(cases.splice(0)));
    cases.push(whatIf && isVoted(recorded) ? whatIf(policy, events, thread as Council, recorded) : recorded);
    if (!isVoted(recorded)) return;
    if (withEvidence) {
      // The evidence says all that a gate needs of the seats, unless an outcome may grade their free text.
      const seats = recorded.detail.options > 0 ? [] : recorded.detail.seats;
      Object.assign(recorded.detail, { seats, evidence: evidenceOf(thread as Council, data?.options as string[]) });
    }
    if (underRules1(thread) && recorded.detail.options === 0) ungraded.add(threadId);
  }

  function note({ threadId, kind, t, facts }: LedgerEvent): void {
    const { position, correct, alike, decided, members } = facts as OutcomeFacts;
    if (kind === "council_resolved") outcomes.set(threadId, { t, position, correct, alike, decided, members });
    if (kind === "council_erased") erased.add(threadId);
  }

  function follow(sealed: SealedEvent): void {
    const event = unseal(sealed.seq > 0 && withEvidence ? { ...sealed, text: undefined } : sealed);
    const { threadId, seq, facts } = event;
    note(event);
    if (event.data) Object.assign(event, { data: { options: event.data.options } });
    if (seq === 0 && isWanted(event)) open.set(threadId, []);
    const events = open.get(threadId);
    events?.push(event);
    if (!events || facts.status === "open") return;
    open.delete(threadId);
    add(events);
  }

  /** A what-if needs the text, which is read one thread at a time to bound the memory. */
  async function reread(first: SealedEvent): Promise<void> {
    if (!isWanted(unseal(first))) return;
    const events = await loadEvents(store, first.threadId);
    events.forEach(note);
    add(events);
  }

  let done = 0;
  for await (const batch of store.readAll({ withText: withEvidence, briefsOnly: true, share })) {
    if (whatIf) for (const first of batch.filter(({ seq }) => seq === 0)) await reread(first);
    else batch.forEach(follow);
    done += batch.length;
    onProgress?.(done * (share?.of ?? 1));
  }
  leftOut.open += open.size;
  packs.push(pack(cases));
  for (const [threadId, outcome] of outcomes)
    if (ungraded.has(threadId)) Object.assign(outcome, await gradesFromText(store, threadId));
  return found;
}

function gradedCases({ packs, outcomes, erased }: Share): Case[] {
  // Most names and lists recur in thousands of cases, and each pack has copies of its own.
  const known = new Map<string, unknown>();
  function shared<Value extends string | readonly (string | number)[]>(value: Value): Value {
    return known.getOrInsert(typeof value === "string" ? value : ` ${value}`, value) as Value;
  }
  function complete(found: Voted): void {
    const { threadId, unit, source, detail, recorded } = found;
    const outcome = outcomes.get(threadId);
    const { evidence } = detail;
    const isErased = detail.options > 0 && erased.has(threadId);
    if (evidence)
      Object.assign(evidence, { models: shared(evidence.models), seats: evidence.seats.map(shared), erased: isErased });
    for (const version of recorded ? [found, recorded] : [found]) {
      const { detail: vote, protocol, group, gate } = version;
      Object.assign(version, {
        threadId,
        unit,
        protocol: shared(protocol),
        group: shared(group),
        gate: gate && shared(gate),
      });
      Object.assign(vote, { convergence: shared(vote.convergence) });
      for (const seat of vote.seats) Object.assign(seat, { unit, id: shared(seat.id), model: shared(seat.model) });
      if (outcome) grade(vote, recorded?.detail ?? detail, outcome, source !== undefined);
      vote.resolvedAt = outcome?.t;
    }
  }
  return packs.flatMap((pack) => {
    const cases: Case[] = Array.isArray(pack) ? pack : deserialize(inflateSync(pack));
    cases.filter(isVoted).forEach(complete);
    return cases;
  });
}

export function joined(shares: readonly Share[]): Collection {
  const cases = shares.flatMap(gradedCases).sort((a, b) => byText(a.unit, b.unit));
  const total = (why: keyof Share["leftOut"]): number => sum(shares, ({ leftOut }) => leftOut[why]);
  const leftOut = { open: total("open"), skipped: total("skipped"), forks: total("forks") };
  return { cases, sources: new Set(shares.flatMap(({ sources }) => [...sources])), leftOut };
}
