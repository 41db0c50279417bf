import { envelopeSchema } from "../../domain/command.js";
import type { Council } from "../../domain/cross-model/standing.js";
import type { Tokens } from "../../domain/facts.js";
import { labelsOf } from "../../domain/labels.js";
import { caseless } from "../../domain/normalized.js";
import { DEFAULT_PROTOCOL, protocolNamed } from "../../domain/protocols.js";
import { termsSchema } from "../../domain/terms.js";
import { memberIds, type Thread } from "../../domain/thread.js";
import { type Data, skipReasons } from "../../domain/vocabulary.js";
import { identifierFor, memberIdFor } from "../../projections/names.js";
import { isObject } from "../text-file.js";
import type { Job } from "./source.js";

// A planner that keeps its own log never had its payloads checked. These mend their form, never what was said.

const mapped = (list: unknown, change: (item: unknown) => unknown): unknown =>
  Array.isArray(list) ? list.map(change) : list;

const asIdentifier = (name: unknown): unknown => (typeof name === "string" && name ? identifierFor(name) : name);

/** The member that a name stands for, if any. */
export const memberCalled = (thread: Thread, name: unknown): string | undefined =>
  typeof name === "string" && memberIds(thread).includes(memberIdFor(name)) ? memberIdFor(name) : undefined;

/** A brief refuses keys that it does not know, so the planner's own keys go under `metadata`. */
function withOwnKeysApart(data: Data): Data {
  const { shape } = protocolNamed(data.protocol ?? DEFAULT_PROTOCOL).schemas.briefSchema;
  const terms = new Map(Object.entries(termsSchema.shape));
  const isOwn = ([key, value]: [string, unknown]): boolean =>
    // The log does not say which option would have let the action go ahead.
    (key === "action" && data.options != null && data.proceedOn == null) ||
    !(Object.hasOwn(shape, key) || terms.get(key)?.safeParse(value).success);
  const own = Object.entries(data).filter(isOwn);
  if (own.length === 0) return data;
  const kept = isObject(data.metadata) ? data.metadata : { metadata: data.metadata };
  const known = Object.entries(data).filter((entry) => !isOwn(entry));
  return { ...Object.fromEntries(known), metadata: { ...kept, ...Object.fromEntries(own) } };
}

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
  const { rosterField } = protocolNamed(data.protocol ?? DEFAULT_PROTOCOL);
  const tags = isObject(data.tags) ? Object.fromEntries(Object.entries(data.tags).map(tag)) : data.tags;
  return { ...withOwnKeysApart(data), [rosterField]: mapped(data[rosterField], seat), tags };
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

const countIn = (holder: unknown, ...names: string[]): number | undefined =>
  names
    .map((name) => (isObject(holder) ? holder[name] : undefined))
    .find((value): value is number => Number.isSafeInteger(value) && (value as number) >= 0);

/** Whether a line gives its cost in the ledger's own form. */
export const isPlainTokens = (usage: unknown): boolean => envelopeSchema.shape.tokens.safeParse(usage).success;

/** The ledger's counts, or a provider's as a planner logged them. A total alone leaves each count unknown. */
export function tokensFrom(usage: unknown): Tokens | undefined {
  if (!isObject(usage)) return undefined;
  const raw = countIn(usage, "input_tokens");
  // Anthropic's input leaves out the cache, and OpenAI's output takes in the reasoning.
  const cached =
    (countIn(usage, "cache_read_input_tokens") ?? 0) + (countIn(usage, "cache_creation_input_tokens") ?? 0);
  const reasoning = countIn(usage.completion_tokens_details ?? usage.output_tokens_details, "reasoning_tokens");
  const output = countIn(usage, "output", "out", "output_tokens", "completion_tokens");
  return {
    input: countIn(usage, "input", "in", "prompt_tokens") ?? (raw === undefined ? undefined : raw + cached),
    output: output === undefined ? undefined : Math.max(0, output - (reasoning ?? 0)),
    thinking: countIn(usage, "thinking", "thinking_tokens") ?? reasoning,
    model: typeof usage.model === "string" && usage.model ? identifierFor(usage.model) : undefined,
    usd: typeof usage.usd === "number" && usage.usd >= 0 ? usage.usd : undefined,
    partial: usage.partial === true || undefined,
  };
}
