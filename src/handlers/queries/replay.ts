import { decide } from "../../domain/decide.js";
import { codeOf, messageOf } from "../../domain/errors.js";
import type { Entry, LedgerEvent } from "../../domain/facts.js";
import { commandsOf } from "../../domain/history.js";
import { isErased, noThread } from "../../domain/thread.js";
import { RULES_VERSION } from "../../domain/vocabulary.js";
import { canonicalJson } from "../../integrity/canonical.js";
import { type OnProgress, requireEvents, type Storage, threadIds } from "../storage.js";

export interface Divergence {
  readonly threadId: string;
  readonly seq: number;
  readonly message: string;
}

export interface Replayed {
  readonly ok: boolean;
  readonly threads: number;
  readonly events: number;
  readonly erased: number;
  readonly divergences: Divergence[];
}

function difference(stored: Entry | undefined, decided: Entry | undefined): string | undefined {
  if (!stored || !decided)
    return stored ? `The rules give no ${stored.kind} here.` : `The rules add a ${decided?.kind}, which the log lacks.`;
  for (const field of ["kind", "actor", "tokens", "facts", "data"] as const) {
    const [was, is] = [stored[field], decided[field]];
    if (was === is || canonicalJson(was ?? null) === canonicalJson(is ?? null)) continue;
    if (field !== "facts") return `The rules give this event another ${field}.`;
    const fact = (entry: Entry, name: string): string => canonicalJson(entry.facts[name] ?? null);
    const name =
      Object.keys({ ...stored.facts, ...decided.facts }).find((key) => fact(stored, key) !== fact(decided, key)) ?? "";
    return `facts.${name} is ${fact(stored, name)}, but the rules give ${fact(decided, name)}.`;
  }
  return undefined;
}

/** Decides each of a thread's commands again. Only the first divergence is told, since the rest would follow from it. */
export function replayThread(events: readonly LedgerEvent[]): Divergence | undefined {
  let thread = noThread;
  for (const { command, circumstances, events: stored } of commandsOf(events)) {
    const at = (offset: number, message: string): Divergence => ({
      threadId: command.threadId,
      seq: thread.length + offset,
      message,
    });
    const rules = stored[0]?.facts.rules;
    if (typeof rules === "number" && rules > RULES_VERSION)
      return at(0, `It was decided under rules ${rules}. Upgrade council-ledger to replay it.`);
    const decision = decide(thread, events, command, circumstances);
    if ("refused" in decision) return at(0, `The rules refuse this ${command.type}: ${decision.refused.message}`);
    for (let offset = 0; offset < Math.max(stored.length, decision.entries.length); offset++) {
      const message = difference(stored[offset], decision.entries[offset]);
      if (message) return at(offset, message);
    }
    thread = decision.thread;
  }
  return undefined;
}

export async function replay({ store }: Storage, only?: string, onProgress?: OnProgress): Promise<Replayed> {
  const totals = { threads: 0, events: 0, erased: 0 };
  const divergences: Divergence[] = [];
  for await (const threadId of only === undefined ? threadIds(store) : [only]) {
    totals.threads++;
    try {
      const events = await requireEvents(store, threadId);
      totals.events += events.length;
      if (isErased(events)) totals.erased++;
      else divergences.push(...[replayThread(events) ?? []].flat());
    } catch (error) {
      // A damaged thread is a finding, and must not hide the others.
      const code = codeOf(error);
      if (code === "STORE_UNAVAILABLE" || (code === "THREAD_NOT_FOUND" && only !== undefined)) throw error;
      divergences.push({ threadId, seq: 0, message: `It cannot be replayed: ${messageOf(error)}` });
    }
    onProgress?.(totals.events);
  }
  return { ok: divergences.length === 0, ...totals, divergences };
}
