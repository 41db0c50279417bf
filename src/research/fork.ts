import { z } from "zod";
import { childrenOf } from "../audit/erasure/descendants.js";
import { faultsOfThread } from "../audit/verify/event-checks.js";
import { checked } from "../domain/check.js";
import { canBeResumed } from "../domain/clearance.js";
import type { Command, Sender } from "../domain/command.js";
import type { Brief } from "../domain/cross-model/schemas.js";
import { refuse, threadNotFound } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { count, identifier, threadId } from "../domain/fields.js";
import { commandsOf, conveningOf, type PastCommand } from "../domain/history.js";
import { type Policy, policySchema } from "../domain/policy.js";
import { ROSTER_FIELDS } from "../domain/protocols.js";
import { seatsOf } from "../domain/roster.js";
import { fold, isErased, isSeated } from "../domain/thread.js";
import { checkMember } from "../domain/turn-order.js";
import { CHAIR, type Clearance, type Data, MAX_ROUNDS, type Status } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import { randomHex } from "../handlers/commands/random.js";
import { withGateRead } from "../handlers/gate-file.js";
import { loadEvents } from "../handlers/storage.js";
import { unseal } from "../integrity/seal.js";
import { eventsAt } from "../projections/moment.js";
import { Draft, type DraftCommand, writeDraft } from "./draft.js";
import { contentKey } from "./import/compare.js";

type ForkPolicy = Policy & { readonly maxRounds?: number | null | undefined };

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
  /** It takes up a stopped council, and so can clear. Any other fork is an experiment, and closes as `no-go`. */
  readonly resumes: boolean;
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

type Replacing = ReadonlyMap<string, string>;
type Seat = { id: string; model?: unknown };

const defined = (fields: object): object => Object.fromEntries(Object.entries(fields).filter(([, v]) => v != null));

/** The field in which a brief lists its seats, and those seats. */
function rosterIn(brief: Data): [string, Seat[]] {
  const field = ROSTER_FIELDS.find((name) => Array.isArray(brief[name])) ?? "modelBindings";
  return [field, Array.isArray(brief[field]) ? seatsOf(brief[field].filter(Boolean) as Seat[]) : []];
}

function briefOf(brief: Data, replacing: Replacing, changes: ForkPolicy | undefined): Data {
  const { maxRounds, ...policy } = changes ?? {};
  const [field, seats] = rosterIn(brief);
  const members = [...replacing.keys()].filter((name) => name !== CHAIR);
  const unlisted = members.find((member) => !seats.some(({ id }) => id === member));
  if (unlisted)
    refuse(
      "INVALID_INPUT",
      `The brief does not list ${unlisted}: the rules seated it. Set its model in its profile.`,
      "replace",
    );
  const reseated = seats.map((seat) => {
    const model = replacing.get(seat.id);
    // The old model's family does not hold for the new one.
    return model ? { ...seat, model, family: undefined, replaces: seat.model ?? seat.id } : seat;
  });
  return {
    ...brief,
    ...(members.length > 0 && { [field]: reseated }),
    ...defined({ chair: replacing.get(CHAIR), maxRounds }),
    ...(changes && { policy: { ...(brief as Brief).policy, ...defined(policy) } }),
  };
}

/** The parent's commands as the fork sends them. The planner's run and its causes are the parent's alone. */
function commandsToCopy(
  past: readonly PastCommand[],
  replacing: Replacing,
  policy: ForkPolicy | undefined,
): DraftCommand[] {
  const [, seats] = rosterIn(past[0]?.command.data ?? {});
  return past.map(({ command: { type, id, actor, tokens, data }, circumstances: { sender } }) => {
    const move = { type, id, actor, tokens, data, supplied: sender.supplied };
    // An id of its own, so that of two forks made at once under one name, one is refused.
    if (type === "convene") return { ...move, id: `fork-${randomHex(6)}`, data: briefOf(data, replacing, policy) };
    const member = type === "skip" && tokens ? data.member : type === "propose" || type === "critique" ? actor : null;
    const seat = seats.find((each) => each.id === member && replacing.has(each.id));
    if (!seat) return move;
    // The roster now names the new model, so each copied turn names the one that gave it.
    const model = tokens?.model ?? (typeof seat.model === "string" ? seat.model : seat.id);
    return { ...move, tokens: { ...tokens, model } };
  });
}

const NEVER_COPIED: Partial<Record<Command["type"], string>> = {
  rule: "A ruling holds only for the thread that it was given on.",
  redeem: "It concerns the parent's clearance.",
  expire: "It concerns the parent's clearance.",
  halt: "It concerns the parent's run.",
};

/** Copies commands until one is refused, and lists those that were left out. */
function copy(draft: Draft, past: readonly PastCommand[], moves: readonly DraftCommand[]): Forked["leftOut"] {
  let parted: string | undefined;
  return moves.flatMap((move, place) => {
    const outcome = NEVER_COPIED[move.type] || parted ? undefined : draft.consider(move);
    if (outcome && "refused" in outcome) {
      if (place === 0) refuse(outcome.refused.code, `This thread cannot be forked so. ${outcome.refused.message}`);
      parted = "Under the new policy the council takes another course from here.";
    } else outcome?.take();
    const why = NEVER_COPIED[move.type] ?? parted;
    return why ? [{ seq: past[place]?.events[0]?.seq as number, type: move.type, why }] : [];
  });
}

/** Whether a fork at `seq` only takes up its parent. If it could drop a turn, forking would be a way to ask until yes. */
function keepsAll(all: readonly LedgerEvent[], seq: number, { policy = {}, replace = {} }: ForkOptions): boolean {
  const isNoTurn = ({ kind, facts }: LedgerEvent): boolean =>
    kind === "council_halted" || kind === "council_resolved" || facts.scope === "council";
  const unchanged = Object.keys({ ...defined(policy), ...replace }).length === 0;
  return unchanged && canBeResumed(fold(all)) && all.slice(seq + 1).every(isNoTurn);
}

/** The forks that took up this thread. Only one may, if it has an action, or the action could be redeemed twice. */
async function resumersOf(engine: Engine, parent: string): Promise<string[]> {
  const resumers: string[] = [];
  for (const [id] of await childrenOf(engine, [parent])) {
    const origin = (await loadEvents(engine.store, id))[0]?.facts.origin;
    if (origin?.kind === "fork" && origin.resumes) resumers.push(id);
  }
  return resumers;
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
      ({ command }, place) => contentKey(command, false) === contentKey(steps[place]?.command as Command, false),
    );
  return isBeginning ? stored.length : undefined;
}

/** A fork hashes its copies anew, so without this check tampered text would verify in the fork. */
async function intactEvents({ store }: Engine, parent: string): Promise<LedgerEvent[]> {
  const sealed = await store.readThread(parent);
  if (sealed.length === 0) throw threadNotFound(parent);
  if (faultsOfThread(sealed).length > 0)
    refuse("STORE_DAMAGED", `Thread ${parent} is not as it was written, so it cannot be forked. Run council verify.`);
  return sealed.map(unseal);
}

export async function fork(engine: Engine, sender: Sender, parent: string, asked: ForkOptions = {}): Promise<Forked> {
  const options = { ...asked, policy: await withGateRead(asked.policy) };
  checked(optionsSchema, options, "", "INVALID_USAGE");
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
  const convening = conveningOf(all[0] as LedgerEvent);
  const mayResume = keepsAll(all, seq, options);
  const resumers = mayResume && all[0]?.data?.action != null ? await resumersOf(engine, parent) : [];
  const moves = commandsToCopy(past, replacing, options.policy);
  for (let number = 1; ; number++) {
    const id = options.as ?? `${parent.slice(0, 112)}-fork-${number}`;
    const resumes = mayResume && resumers.every((resumer) => resumer === id);
    const draft = new Draft(id, { ...sender, origin: { kind: "fork", parent, seq, hash, resumes } }, convening);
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
    return { ok: true, threadId: id, parent, seq, hash, resumes, ...state, copied: draft.steps.length, leftOut };
  }
}
