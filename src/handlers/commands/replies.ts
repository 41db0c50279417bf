import type { Command, Reply } from "../../domain/command.js";
import type { Problem } from "../../domain/errors.js";
import type { LedgerEvent } from "../../domain/facts.js";
import { IDENTIFIER, THREAD_ID } from "../../domain/vocabulary.js";

export function acceptance(
  { id, threadId }: Command,
  events: readonly LedgerEvent[],
  last: LedgerEvent,
  duplicate: boolean,
): Reply {
  const { status, clearance } = last.facts;
  return {
    id: id ?? null,
    threadId,
    ok: true,
    duplicate,
    status,
    clearance,
    events: events.map(({ seq, kind, hash }) => ({ seq, kind, hash })),
  };
}

/** `sent` may be anything at all, so its ids are echoed only where they are valid. */
export function refusal(sent: unknown, error: Problem): Reply {
  const { id, threadId } = (sent ?? {}) as Record<string, unknown>;
  const valid = (value: unknown, pattern: RegExp): string | null =>
    typeof value === "string" && pattern.test(value) ? value : null;
  return { id: valid(id, IDENTIFIER), threadId: valid(threadId, THREAD_ID), ok: false, error };
}
