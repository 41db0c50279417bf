import type { Command, Reply } from "../../domain/command.js";
import { type Circumstances, decide, type Needs } from "../../domain/decide.js";
import type { LedgerEvent } from "../../domain/facts.js";
import { fold, noThread, type Thread } from "../../domain/thread.js";
import { ENGINE, eventKindOf, MAX_COMMAND_BYTES } from "../../domain/vocabulary.js";
import { canonicalJson } from "../../integrity/canonical.js";
import { commitmentOf, type Header, seal, unseal, withoutErasedText } from "../../integrity/seal.js";
import type { EventStore, NewEvent } from "../../stores/store.js";
import { mapEvents, sizeOf } from "../storage.js";
import { randomHex } from "./random.js";
import { acceptance, refusal } from "./replies.js";

const MOST_THREAD_CHARACTERS = 16_000_000;
const MOST_NOTES = 100;

/** A thread as the writer holds it: what is stored, and after that what the current batch is about to store. */
export interface WorkingThread {
  thread: Thread;
  readonly events: LedgerEvent[];
  /** The `seq` of each command id's own event. */
  readonly commands: Map<string, number>;
  /** The characters of its records and payloads. */
  weight: number;
}

export interface Outcome {
  readonly reply: Reply;
  readonly events: readonly NewEvent[];
}

export const newWorkingThread = (): WorkingThread => ({
  thread: noThread,
  events: [],
  commands: new Map(),
  weight: 1,
});

export async function loadWorkingThread(store: EventStore, threadId: string): Promise<WorkingThread> {
  const sealed = await store.readThread(threadId);
  const events = withoutErasedText(await mapEvents(sealed, unseal));
  const commands = new Map<string, number>();
  for (const { commandId, actor, seq } of events)
    if (commandId !== null && actor !== ENGINE) commands.set(commandId, seq);
  const weight = sealed.reduce((sum, event) => sum + sizeOf(event), 1);
  return { thread: fold(events), events, commands, weight };
}

function repeat({ events }: WorkingThread, seq: number, command: Command): Reply {
  const first = events[seq] as LedgerEvent;
  // The engine adds the conversation to a follow-up's brief.
  const data = first.facts.follows ? { ...command.data, conversation: first.data?.conversation } : command.data;
  const same =
    first.kind === eventKindOf[command.type] &&
    first.actor === command.actor &&
    canonicalJson(first.tokens ?? null) === canonicalJson(command.tokens ?? null) &&
    (first.salt === undefined || commitmentOf(first.salt, canonicalJson(data)) === first.commitment);
  if (!same) {
    const message = `The id ${command.id} was used in this thread for a different command (event ${seq}). Give this one a new id.`;
    return refusal(command, { code: "COMMAND_CONFLICT", message, path: "id" });
  }
  let end = seq + 1;
  while (events[end]?.actor === ENGINE) end++;
  return acceptance(command, events.slice(seq, end), events[end - 1] as LedgerEvent, true);
}

/**
 * The limits are the writer's and not the rules', so that a larger thread of an earlier version still replays. Whatever
 * closes, rules on or erases a thread is always taken.
 */
function beyondLimits({ events, weight }: WorkingThread, { type }: Command, added: number): string | undefined {
  const isNote = type === "resolve" || type === "halt";
  if (isNote && events.filter(({ kind }) => kind === eventKindOf[type]).length >= MOST_NOTES)
    return `A thread takes at most ${MOST_NOTES} ${type} commands, and this one has them.`;
  if ((isNote || type === "propose" || type === "critique") && weight + added > MOST_THREAD_CHARACTERS)
    return `A thread holds at most ${MOST_THREAD_CHARACTERS / 1e6} million characters. Shorten this, or skip the round and let the chair close it.`;
  return undefined;
}

/** Decides one command, seals its events and adds them to the working thread. It stores nothing. */
export function apply(
  working: WorkingThread,
  command: Command,
  circumstances: Circumstances,
  t: string,
): Outcome | Needs {
  const earlier = command.id === undefined ? undefined : working.commands.get(command.id);
  if (earlier !== undefined) return { reply: repeat(working, earlier, command), events: [] };

  const decision = decide(working.thread, working.events, command, { ...circumstances, now: t });
  if ("needs" in decision) return decision;
  if ("refused" in decision) return { reply: refusal(command, decision.refused), events: [] };

  const { threadId, id: commandId = null, runId, causedBy } = command;
  const stored: NewEvent[] = [];
  const events: LedgerEvent[] = [];
  let last = working.events.at(-1);
  let weight = 0;
  for (const { kind, actor, tokens, facts, data } of decision.entries) {
    const [seq, prev] = [working.events.length + events.length, last?.hash ?? null];
    const [id, salt] = [`evt_${randomHex(12)}`, randomHex(32)];
    const header: Header = { actor, causedBy, commandId, facts, id, kind, prev, runId, seq, t, threadId, tokens, v: 1 };
    const sealed = seal(header, canonicalJson(data), salt);
    if (sealed.record.length > MAX_COMMAND_BYTES) {
      const message = "This command has too many items to record. Send fewer claims, items or tags.";
      return { reply: refusal(command, { code: "TOO_LARGE", message }), events: [] };
    }
    last = { ...header, commitment: sealed.commitment, data, salt, hash: sealed.hash };
    events.push(last);
    stored.push(kind === "council_erased" ? { ...sealed, erases: true } : sealed);
    weight += sizeOf(sealed);
  }
  const message = beyondLimits(working, command, weight);
  if (message) return { reply: refusal(command, { code: "TOO_LARGE", message }), events: [] };

  if (commandId !== null && events.length > 0) working.commands.set(commandId, working.events.length);
  working.events.push(...events);
  working.thread = decision.thread;
  working.weight += weight;
  return { reply: acceptance(command, events, last as LedgerEvent, false), events: stored };
}
