import { z } from "zod";
import { faultsOfThread } from "../audit/verify/event-checks.js";
import { checked } from "../domain/check.js";
import type { Command, Sender } from "../domain/command.js";
import { refuse, threadNotFound } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { count, identifier, threadId } from "../domain/fields.js";
import { commandsOf, type PastCommand } from "../domain/history.js";
import { policySchema } from "../domain/policy.js";
import { fold, isErased, isSeated } from "../domain/thread.js";
import { checkMember } from "../domain/turn-order.js";
import { CHAIR, type Clearance, MAX_ROUNDS, type Status } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import { loadEvents } from "../handlers/storage.js";
import { unseal } from "../integrity/seal.js";
import { eventsAt } from "../projections/moment.js";
import { Draft, type Move, writeDraft } from "./draft.js";
import { type ForkPolicy, movesOf } from "./fork-moves.js";
import { essenceOf } from "./import/compare.js";

export interface ForkOptions {
  /** The last of the parent's events to copy, with the rest of the command that wrote it. */
  readonly at?: number | undefined;
  /** The new thread's id. It defaults to the first free one of `PARENT-fork-1`, `PARENT-fork-2`, … */
  readonly as?: string | undefined;
  /** The model that is to take each of these members' seats, or the chair's. */
  readonly replace?: Readonly<Record<string, string>> | undefined;
  readonly policy?: ForkPolicy | undefined;
}

export interface Forked {
  readonly ok: true;
  readonly threadId: string;
  readonly parent: string;
  readonly seq: number;
  readonly hash: string;
  readonly status: Status;
  readonly clearance: Clearance;
  readonly waitingFor: readonly string[];
  /** How many of the parent's commands were copied. */
  readonly copied: number;
  /** The parent's commands up to `seq` that were not. */
  readonly leftOut: readonly { seq: number; type: Command["type"]; why: string }[];
}

const optionsSchema = z.strictObject({
  at: count.optional(),
  as: threadId.optional(),
  replace: z.record(z.string(), identifier).optional(),
  policy: policySchema.extend({ maxRounds: z.int().min(1).max(MAX_ROUNDS).nullish() }).optional(),
});

/** Copies for as long as the fork follows its parent's course, and tells what was left out. */
function copy(draft: Draft, past: readonly PastCommand[], moves: readonly Move[]): Forked["leftOut"] {
  let parted: string | undefined;
  return moves.flatMap((move, place) => {
    const { events } = past[place] as PastCommand;
    const leftOut = (why: string): Forked["leftOut"] => [{ seq: events[0]?.seq as number, type: move.type, why }];
    if (move.type === "rule") return leftOut("A ruling holds only for the thread that it was given on.");
    if (parted) return leftOut(parted);
    const outcome = draft.consider(move);
    if ("refused" in outcome) {
      if (place === 0) refuse(outcome.refused.code, `This thread cannot be forked so. ${outcome.refused.message}`);
      parted = "Under the new policy the council takes another course from here.";
    } else if (
      draft.thread.status === "open" &&
      outcome.thread.clearance === "go" &&
      events.at(-1)?.facts.clearance !== "go"
    ) {
      parted = "Copied turns alone may not give a clearance that the parent did not get from them.";
    } else {
      outcome.take();
    }
    return parted ? leftOut(parted) : [];
  });
}

/** How many of the draft's commands a fork that was cut short has written, or nothing if the id is another thread's. */
function begun({ steps }: Draft, events: readonly LedgerEvent[], hash: string): number | undefined {
  const [stored, origin] = [commandsOf(events), events[0]?.facts.origin];
  if (stored.length === 0) return 0;
  const isBeginning =
    origin?.kind === "fork" &&
    origin.hash === hash &&
    stored.length < steps.length &&
    stored.every(
      ({ command }, place) => essenceOf(command, false) === essenceOf(steps[place]?.command as Command, false),
    );
  return isBeginning ? stored.length : undefined;
}

/** A fork seals its copies anew, so text that was changed in the store would come out of it as sound. */
async function intactEvents({ store }: Engine, parent: string): Promise<LedgerEvent[]> {
  const sealed = await store.readThread(parent);
  if (sealed.length === 0) throw threadNotFound(parent);
  if (faultsOfThread(sealed).length > 0)
    refuse("STORE_DAMAGED", `Thread ${parent} is not as it was written, so it cannot be forked. Run council verify.`);
  return sealed.map(unseal);
}

export async function fork(engine: Engine, sender: Sender, parent: string, options: ForkOptions): Promise<Forked> {
  checked(optionsSchema, options ?? {}, "", "INVALID_USAGE");
  const all = await intactEvents(engine, parent);
  if (isErased(all)) refuse("THREAD_ERASED", `Thread ${parent} was erased, so it has no turns to copy.`, "threadId");
  // Before the command that closed it, so that a stopped council can be taken up again.
  const closing = commandsOf(all).find((past) => past.events.at(-1)?.facts.status !== "open")?.events[0];
  const events = eventsAt(all, options.at ?? (closing && Math.max(0, closing.seq - 1)));
  const { seq, hash } = events.at(-1) as LedgerEvent;
  const thread = fold(events);
  const replacing = new Map(Object.entries(options.replace ?? {}));
  if (!thread.brief) refuse("INVALID_INPUT", `No council was convened in ${parent}, so there is nothing to fork.`);
  if (thread.brief.protocol !== "cross-model" && options.policy)
    refuse("INVALID_INPUT", "Only a cross-model council has a policy. Fork this one without.", "policy");
  for (const member of replacing.keys()) if (member !== CHAIR) checkMember(thread, member, "replace");

  const past = commandsOf(events);
  const { settings, seed } = (past[0] as PastCommand).circumstances;
  const moves = movesOf(past, replacing, options.policy);
  for (let number = 1; ; number++) {
    const id = options.as ?? `${parent.slice(0, 112)}-fork-${number}`;
    const draft = new Draft(id, { ...sender, origin: { kind: "fork", parent, seq, hash } }, { settings, seed });
    const leftOut = copy(draft, past, moves);
    const { status, clearance, step } = draft.thread;
    for (const member of replacing.keys()) {
      if (step && isSeated(draft.thread, member)) continue;
      refuse("INVALID_INPUT", `${member} has no turn left after event ${seq}. Fork at an earlier one.`, "replace");
    }
    const from = begun(draft, await loadEvents(engine.store, id), hash);
    if (from === undefined && options.as === undefined) continue;
    if (from === undefined) refuse("THREAD_EXISTS", `Thread ${id} exists already. Choose another name.`, "as");
    const problem = await writeDraft(engine, draft, from);
    if (problem?.code === "THREAD_EXISTS" && options.as === undefined) continue;
    if (problem) refuse(problem.code, problem.message, problem.path);
    const state = { status, clearance, waitingFor: step?.actors ?? [] };
    return { ok: true, threadId: id, parent, seq, hash, ...state, copied: draft.steps.length, leftOut };
  }
}
