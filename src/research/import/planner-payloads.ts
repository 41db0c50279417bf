import type { Council } from "../../domain/cross-model/standing.js";
import { labelsOf } from "../../domain/labels.js";
import { caseless } from "../../domain/normalized.js";
import { memberIds, type Thread } from "../../domain/thread.js";
import { type Data, skipReasons } from "../../domain/vocabulary.js";
import { identifierFor, memberIdFor } from "../../projections/names.js";
import { ROSTER_FIELDS } from "../draft.js";
import { isObject } from "../text-file.js";
import type { Job } from "./source.js";

// A planner that keeps its own log never had its payloads checked. These mend their form, never what was said.

const mapped = (list: unknown, change: (item: unknown) => unknown): unknown =>
  Array.isArray(list) ? list.map(change) : list;

const asIdentifier = (name: unknown): unknown => (typeof name === "string" && name ? identifierFor(name) : name);

/** The member that a name stands for, if any. */
export const memberCalled = (thread: Thread, name: unknown): string | undefined =>
  typeof name === "string" && memberIds(thread).includes(memberIdFor(name)) ? memberIdFor(name) : undefined;

export function briefFrom(data: Data, job: Job): Data {
  const idOf = (name: unknown): unknown => (typeof name === "string" ? job.named(name, memberIdFor(name)) : name);
  const seat = (entry: unknown): unknown =>
    isObject(entry)
      ? { ...entry, id: idOf(entry.id), model: asIdentifier(entry.model), family: asIdentifier(entry.family) }
      : idOf(entry);
  const tag = ([key, value]: [string, unknown]): unknown[] => [
    identifierFor(key),
    asIdentifier(typeof value === "number" || typeof value === "boolean" ? String(value) : value),
  ];
  const rosters = ROSTER_FIELDS.map((name) => [name, mapped(data[name], seat)]);
  const tags = isObject(data.tags) ? Object.fromEntries(Object.entries(data.tags).map(tag)) : data.tags;
  return { ...data, ...Object.fromEntries(rosters), tags };
}

/** The planner's labels came from a shuffle of its own, so here they would name somebody else. */
export function critiqueFrom(data: Data, thread: Thread, actor: string): Data {
  if (thread.brief?.protocol !== "cross-model") return data;
  const remark = (item: unknown): unknown => {
    if (!isObject(item) || item.target == null) return item;
    const peer = thread.proposals.find(
      (turn) => turn.actor !== actor && turn.actor === memberCalled(thread, item.target),
    );
    return { ...item, target: peer && labelsOf(thread as Council).get(peer.actor), sourceTarget: item.target };
  };
  return { ...data, critiques: mapped(data.critiques, remark) };
}

export function synthesisFrom(data: Data, thread: Thread): Data {
  const member = (name: unknown): unknown => memberCalled(thread, name) ?? name;
  const { minorityReport: report, claims } = data;
  if (thread.brief?.protocol === "advisor") {
    const claim = (item: unknown): unknown =>
      isObject(item) ? { ...item, relayTo: mapped(item.relayTo, member) } : item;
    return { ...data, claims: mapped(claims, claim) };
  }
  if (!isObject(report) || report.raisedBy == null) return data;
  const names = [report.raisedBy].flat();
  const isLabel = (name: unknown): boolean =>
    typeof name === "string" && !memberCalled(thread, name) && /^member [a-z]$/.test(caseless(name));
  const raised = names.some(isLabel) ? { raisedBy: undefined, sourceRaisedBy: names } : { raisedBy: names.map(member) };
  return { ...data, minorityReport: { ...report, ...raised } };
}

export function skipFrom(data: Data, thread: Thread, isLast: boolean): Data {
  const member = memberCalled(thread, data.member ?? data.modelBinding) ?? data.member;
  const scope = data.scope ?? (thread.length > 0 && member != null ? "member" : isLast ? "council" : "round");
  const isKnown = skipReasons.some((reason) => reason === data.reason);
  const reason = isKnown ? {} : { reason: "other", detail: data.detail ?? data.reason, sourceReason: data.reason };
  return { ...data, scope, member, ...reason };
}
