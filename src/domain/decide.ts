import { checkWriter } from "./access.js";
import { annotations } from "./annotations.js";
import { checked } from "./check.js";
import { clearanceOnClosing, clearanceWhileOpen } from "./clearance.js";
import { type Command, haltSchema, type Sender, skipSchema } from "./command.js";
import { type Convening, convene } from "./convene.js";
import { LedgerError, type Problem, problemOf, refuse } from "./errors.js";
import type { Entry, Facts, SkipFacts, Step } from "./facts.js";
import { type Closing, endOf } from "./gate.js";
import { conversationAfter } from "./panel/conversation.js";
import { notConvened, type Sequel } from "./protocol.js";
import { protocolNamed } from "./protocols.js";
import { signOff } from "./sign-off.js";
import { type Convened, evolve, isConvened, type Thread, type Transcript } from "./thread.js";
import { checkLifecycle, checkTurn } from "./turn-order.js";
import { type Data, ENGINE, type EventKind, eventKindOf, SIGN_OFF } from "./vocabulary.js";

/** All that decides a command besides its thread. */
export interface Circumstances extends Convening {
  readonly sender: Sender;
  /** The time of the events that the command would write. Without it, every time limit has run out. */
  readonly now?: string;
  /** Another thread that asked for the same action and is not settled in its favour, or `null` if there is none. */
  readonly askedAgain?: string | null;
  /** The events of the thread that a new one follows. None means that there is no such thread. */
  readonly followed?: readonly Entry[];
}

const END_OF_TIME = "9999";

export interface NewEntry extends Entry {
  readonly data: Data;
}

/** The command's own event first, then any that the engine adds; and the thread after them. */
export interface Accepted {
  readonly entries: readonly NewEntry[];
  readonly thread: Thread;
}

export type Decision = Accepted | { readonly refused: Problem };

/** Names a circumstance to look up in other threads. Decide again with it. */
export interface Needs {
  readonly needs: "askedAgain" | "followed";
}

export type AllCircumstances = Circumstances & Required<Pick<Circumstances, "askedAgain">>;

/** A command's own facts, and how to tell what follows once they are part of the thread. */
interface Judgement {
  readonly facts: object;
  readonly sequel: (after: Convened) => Sequel;
}

const nothingFollows = (): Sequel => ({});

function afterMembers(after: Convened, step: Step): Sequel {
  if (step.type !== "synthesize" && after.step?.actors.length) return {};
  if (step.stage === SIGN_OFF) return { ends: true };
  if (after.proposals.length === 0) return notConvened("no-answers");
  return protocolNamed(after.brief.protocol).afterMembers(after, step);
}

function skip({ step }: Thread, data: Data): Judgement {
  const { scope, reason, member } = checked(skipSchema, data);
  if (scope === "council" || !step) return { facts: { scope, reason }, sequel: nothingFollows };
  if (scope === "member" && member == null) {
    refuse("INVALID_COMMAND", "data.member is missing. Name the member to skip.", "data.member");
  }
  const cutOff = step.type === "synthesize" ? [] : step.actors.filter((actor) => scope === "round" || actor === member);
  const facts: SkipFacts = {
    scope,
    reason,
    member: scope === "member" ? (member ?? undefined) : undefined,
    cutOff: cutOff.length > 0 ? cutOff : undefined,
  };
  return { facts, sequel: (after) => afterMembers(after, step) };
}

function takeTurn(thread: Thread, transcript: Transcript, { type, actor, data }: Command): Judgement {
  const { step } = thread;
  if (!step || !isConvened(thread))
    return refuse("STORE_DAMAGED", "This open thread owes no turn. Run council verify.");
  const protocol = protocolNamed(thread.brief.protocol);
  const open = { thread, transcript, step };
  const facts =
    type === "synthesize"
      ? protocol.synthesize(open, data)
      : step.stage === SIGN_OFF
        ? signOff(thread, data)
        : protocol[type === "propose" ? "propose" : "critique"](open, actor, data);
  return {
    facts: { round: step.round, stage: step.stage, ...facts },
    sequel: (after) => (type === "synthesize" ? protocol.afterChair(after, step) : afterMembers(after, step)),
  };
}

function entryOf({ type, actor, tokens, data }: Command, sender: Sender, thread: Thread, facts: object): NewEntry {
  const { via, role, by, runner, delivery, supplied } = sender;
  const { origin, traceparent } = thread.length === 0 ? sender : ({} as Partial<Sender>);
  const { status } = thread;
  const clearance = thread.length === 0 ? clearanceWhileOpen(origin) : thread.clearance;
  return {
    kind: eventKindOf[type],
    actor,
    tokens,
    facts: { status, clearance, via, role, by, runner, traceparent, delivery, origin, supplied, ...facts },
    data,
  };
}

/** Adds the engine's events, and writes the thread's new state on the last one. */
function conclude(
  own: NewEntry,
  after: Thread,
  { skips = [], opens, closes }: Sequel & { closes?: Closing },
): NewEntry[] {
  const { clearance, via, role, by } = own.facts;
  const byEngine = (kind: EventKind, facts: object, data: Data): NewEntry => ({
    kind,
    actor: ENGINE,
    facts: { status: "open", clearance, via, role, by, ...facts },
    data,
  });
  const entries = [own];
  for (const facts of skips) entries.push(byEngine("council_skipped", facts, { ...facts }));
  if (closes && own.kind !== "council_synthesis") {
    entries.push(byEngine("council_synthesis", { round: after.step?.round }, {}));
  }

  const last = entries.pop() as NewEntry;
  let ending: Partial<Facts> = { opens };
  if (closes || last.facts.scope === "council") {
    const status = !closes ? "skipped" : closes.gate?.action === "escalate" ? "escalated" : "decided";
    ending = { status, clearance: clearanceOnClosing(after, status, closes?.votedDown), ...closes };
  }
  return [...entries, { ...last, facts: { ...last.facts, ...ending } as Facts }];
}

function judge(thread: Thread, transcript: Transcript, command: Command, circumstances: Circumstances): Judgement {
  const { type, data } = command;
  if (type === "skip") return skip(thread, data);
  if (type === "halt") return { facts: { reason: checked(haltSchema, data).reason }, sequel: nothingFollows };
  if (type !== "convene") return takeTurn(thread, transcript, command);
  const { facts, sequel } = convene(data, circumstances, circumstances.sender.origin);
  return { facts, sequel: () => sequel };
}

function accept(
  thread: Thread,
  transcript: Transcript,
  command: Command,
  circumstances: Circumstances,
): Decision | Needs {
  const { sender, now = END_OF_TIME, askedAgain } = circumstances;
  if (command.type !== "convene") checkWriter(thread, command, sender);
  checkLifecycle(thread, command);
  checkTurn(thread, command, sender.delivery);

  const annotate = annotations[command.type];
  if (annotate) {
    const entry = entryOf(command, sender, thread, annotate({ thread, transcript, now }, command.data));
    return thread.erased ? { entries: [], thread } : { entries: [entry], thread: evolve(thread, entry) };
  }

  const { facts, sequel } = judge(thread, transcript, command, circumstances);
  let own = entryOf(command, sender, thread, facts);
  // A replay, a fork and an import have their conversation already.
  if (own.facts.follows && !circumstances.recorded && !sender.origin) {
    if (!circumstances.followed) return { needs: "followed" };
    own = { ...own, data: { ...own.data, conversation: conversationAfter(circumstances.followed, own.data) } };
  }
  const after = evolve(thread, own);
  let following: Sequel & { closes?: Closing } = isConvened(after) ? sequel(after) : {};
  if (following.ends && isConvened(after) && thread.step) {
    const { gate } = protocolNamed(after.brief.protocol);
    const ending = gate ? endOf(after, gate, thread.step, askedAgain) : { closes: {} };
    if ("needs" in ending) return ending;
    following = ending;
  }
  const midStep = !following.opens && !following.closes && !following.skips && own.kind !== "council_skipped";
  if (midStep) return { entries: [own], thread: after };
  const entries = conclude(own, after, following);
  return { entries, thread: entries.reduce(evolve, thread) };
}

export function decide(thread: Thread, transcript: Transcript, command: Command, known: AllCircumstances): Decision;
export function decide(
  thread: Thread,
  transcript: Transcript,
  command: Command,
  known: Circumstances,
): Decision | Needs;
export function decide(
  thread: Thread,
  transcript: Transcript,
  command: Command,
  circumstances: Circumstances,
): Decision | Needs {
  try {
    return accept(thread, transcript, command, circumstances);
  } catch (error) {
    if (error instanceof LedgerError) return { refused: problemOf(error) };
    throw error;
  }
}
