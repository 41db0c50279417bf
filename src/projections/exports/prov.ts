import type { LedgerEvent } from "../../domain/facts.js";
import { assignmentsOf, drewOn } from "../../domain/next.js";
import { evolve, isConvened, noThread, type Thread } from "../../domain/thread.js";
import { CHAIR, ENGINE } from "../../domain/vocabulary.js";
import { recordOf } from "../record.js";
import { turnRowsOf } from "../turns.js";
import { actionText } from "../wording.js";

export const PROV_PREFIXES = { council: "urn:council-ledger:" };

/** Only the first holds any text that can be erased. */
export const provSections = [
  "entity",
  "activity",
  "agent",
  "wasGeneratedBy",
  "wasAttributedTo",
  "wasAssociatedWith",
  "wasDerivedFrom",
] as const;

export type Prov = Record<(typeof provSections)[number], Record<string, object>>;

const typed = (name: string): object => ({ "prov:type": { $: name, type: "xsd:QName" } });
const entityOf = (threadId: string, seq: number): string => `council:${threadId}/${seq}`;

/** Attributes in our namespace. PROV has no null, so those are left out. */
function ours(values: Readonly<Record<string, unknown>>): object {
  const attributes: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(values))
    if (value !== null && value !== undefined) attributes[`council:${name}`] = value;
  return attributes;
}

/** One thread as W3C PROV: the council is an activity, its events entities, and those who spoke agents. */
export function provOf(events: readonly LedgerEvent[]): Prov {
  const prov = Object.fromEntries(provSections.map((section) => [section, {}])) as Prov;
  const record = recordOf(events);
  const { threadId, protocol, status, clearance, riskTier, runId, origin, closedAt, erased } = record;
  const turns = new Map(turnRowsOf(events).map((turn) => [turn.seq, turn]));
  const activity = `council:${threadId}`;
  let relations = 0;
  const relate = (section: keyof Prov, relation: object): void => {
    prov[section][`_:${threadId}/${relations++}`] = relation;
  };

  prov.activity[activity] = {
    ...typed("council:Council"),
    "prov:startTime": record.convenedAt,
    ...(closedAt && { "prov:endTime": closedAt }),
    ...ours({ protocol, status, clearance, riskTier, runId, erased, origin: origin?.kind }),
  };

  // An agent belongs to its thread, because the same name may be another model in the next one.
  function agentOf(name: string): string {
    const agent = `council:${threadId}/agent/${encodeURIComponent(name)}`;
    if (agent in prov.agent) return agent;
    const seat = record.members.find(({ id }) => id === name);
    const model = [...turns.values()].find(({ actor }) => actor === name)?.model ?? seat?.model;
    const type = seat ? typed("council:Member") : name === ENGINE ? typed("prov:SoftwareAgent") : {};
    prov.agent[agent] = { ...type, "prov:label": name, ...ours({ model }) };
    relate("wasAssociatedWith", { "prov:activity": activity, "prov:agent": agent });
    return agent;
  }
  for (const { id } of record.members) agentOf(id);

  const closing = events.find(({ facts }) => facts.status !== "open")?.seq;
  let assign: ReturnType<typeof assignmentsOf> | undefined;
  function sourcesOf({ seq, kind, actor }: LedgerEvent, thread: Thread): number[] {
    if (kind === "council_ruled" || kind === "council_redeemed") return [thread.since];
    // The engine closes a thread from what the members said.
    if (kind === "council_synthesis" && actor === ENGINE)
      return [0, ...[...thread.proposals, ...thread.syntheses, ...thread.signOffs].map((turn) => turn.seq)].sort(
        (a, b) => a - b,
      );
    const { step } = thread;
    if (!turns.has(seq) || !step || !isConvened(thread)) return [];
    assign ??= assignmentsOf({ thread, transcript: events, step });
    return drewOn(assign(step.type === "synthesize" ? CHAIR : actor));
  }

  let before = noThread;
  for (const event of events) {
    const { id, seq, kind, actor, t, hash, facts, data } = event;
    const entity = entityOf(threadId, seq);
    const turn = turns.get(seq);
    const { round, stage, answer, rationale, confidence } = turn ?? {};
    const ruled = kind === "council_ruled";
    prov.entity[entity] = {
      ...typed(`council:${kind}`),
      ...ours({
        eventId: id,
        hash,
        by: facts.by,
        round,
        stage,
        answer,
        rationale,
        confidence,
        supplied: facts.supplied,
      }),
      ...(seq === 0 && ours({ question: record.question, action: record.action && actionText(record.action) })),
      ...(seq === closing && ours({ gate: record.gate?.action, decision: record.decision })),
      ...(ruled && ours({ verdict: facts.verdict, reason: data?.reason, decision: data?.decision })),
      ...(kind === "council_resolved" && ours({ answer: data?.answer, correct: facts.correct })),
      ...(kind === "council_skipped" && ours({ scope: facts.scope, reason: facts.reason, member: facts.member })),
    };
    // A ruling or an outcome comes after the council has ended, so it cannot be the council's product.
    if (closing === undefined || seq <= closing)
      relate("wasGeneratedBy", { "prov:entity": entity, "prov:activity": activity, "prov:time": t });
    else relate("wasGeneratedBy", { "prov:entity": entity, "prov:time": t });
    relate("wasAttributedTo", { "prov:entity": entity, "prov:agent": agentOf(actor) });

    const sources = sourcesOf(event, before);
    // The members' tasks stay as they are while they are owed.
    if (facts.opens || before.step?.type === "synthesize") assign = undefined;
    const used = sources.map((source) => entityOf(threadId, source));
    if (seq === 0 && origin?.kind === "fork") used.push(entityOf(origin.parent, origin.seq));
    for (const source of used) relate("wasDerivedFrom", { "prov:generatedEntity": entity, "prov:usedEntity": source });
    before = evolve(before, event);
  }
  return prov;
}
