import { type Annotation, erase, resolve, rule } from "./annotations.js";
import { checked } from "./check.js";
import { clearanceOnClosing, clearanceWhileOpen } from "./clearance.js";
import { type Command, type Sender, skipSchema } from "./command.js";
import { LedgerError, type Problem, problemOf, refuse } from "./errors.js";
import type { Entry, Facts, SkipFacts, Step } from "./facts.js";
import { notConvened, type Sequel } from "./protocol.js";
import { DEFAULT_PROTOCOL, protocolNamed } from "./protocols.js";
import type { Settings } from "./settings.js";
import { type Convened, evolve, isConvened, type Thread, type Transcript } from "./thread.js";
import { checkLifecycle, checkTurn } from "./turn-order.js";
import { type Data, ENGINE, type EventKind, eventKindOf, RULES_VERSION, type Status } from "./vocabulary.js";

/** All that decides a command besides its thread. Only a `convene` reads the settings and the seed. */
export interface Circumstances {
  readonly sender: Sender;
  readonly settings: Settings;
  readonly seed: number;
}

export interface NewEntry extends Entry {
  readonly data: Data;
}

/** The command's own event first, then any that the engine adds; and the thread after them. */
export interface Accepted {
  readonly entries: readonly NewEntry[];
  readonly thread: Thread;
}

export type Decision = Accepted | { readonly refused: Problem };

/** A command's own facts, and how to tell what follows once they are part of the thread. */
interface Judgement {
  readonly facts: object;
  readonly sequel: (after: Convened) => Sequel;
}

const nothingFollows = (): Sequel => ({});

function convene(data: Data, { sender, settings, seed }: Circumstances): Judgement {
  const protocol = data.protocol ?? DEFAULT_PROTOCOL;
  const { facts, sequel } = protocolNamed(protocol).convene(data, settings, sender.origin?.kind === "import");
  const tags = data.tags ?? undefined;
  if (tags && Object.hasOwn(tags, "__proto__"))
    refuse("INVALID_COMMAND", "A tag's key must be an identifier.", "data.tags");
  return {
    facts: { protocol, rules: RULES_VERSION, seed, tags, riskTier: data.riskTier ?? undefined, ...facts },
    sequel: () => sequel,
  };
}

function afterMembers(after: Convened, step: Step): Sequel {
  if (step.type !== "synthesize" && after.step?.actors.length) return {};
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
  const sitting = { thread, transcript, step };
  const facts =
    type === "synthesize"
      ? protocol.synthesize(sitting, data)
      : protocol[type === "propose" ? "propose" : "critique"](sitting, actor, data);
  return {
    facts: { round: step.round, stage: step.stage, ...facts },
    sequel: (after) => (type === "synthesize" ? protocol.afterChair(after, step) : afterMembers(after, step)),
  };
}

function entryOf({ type, actor, tokens, data }: Command, sender: Sender, thread: Thread, facts: object): NewEntry {
  const { via, role, delivery, supplied } = sender;
  const origin = thread.length === 0 ? sender.origin : undefined;
  const { status } = thread;
  const clearance = thread.length === 0 ? clearanceWhileOpen(origin) : thread.clearance;
  return {
    kind: eventKindOf[type],
    actor,
    tokens,
    facts: { status, clearance, via, role, delivery, origin, supplied, ...facts },
    data,
  };
}

/** Adds the engine's events, and writes the thread's new state on the last one. */
function conclude(own: NewEntry, after: Thread, { skips = [], opens, closes }: Sequel): NewEntry[] {
  const { clearance, via, role } = own.facts;
  const byEngine = (kind: EventKind, facts: object, data: Data): NewEntry => ({
    kind,
    actor: ENGINE,
    facts: { status: "open", clearance, via, role, ...facts },
    data,
  });
  const entries = [own];
  for (const facts of skips) entries.push(byEngine("council_skipped", facts, { ...facts }));
  if (closes && own.kind !== "council_synthesis") {
    entries.push(byEngine("council_synthesis", { round: after.step?.round }, {}));
  }

  const last = entries.pop() as NewEntry;
  const closedAs = (status: Status): Partial<Facts> => ({ status, clearance: clearanceOnClosing(after, status) });
  let ending: Partial<Facts> = { opens };
  if (closes) {
    const { gate, hasDecision, facts } = closes;
    ending = { ...closedAs(gate.action === "escalate" ? "escalated" : "decided"), gate, hasDecision, ...facts };
  } else if (last.facts.scope === "council") {
    ending = closedAs("skipped");
  }
  return [...entries, { ...last, facts: { ...last.facts, ...ending } as Facts }];
}

function annotate(thread: Thread, transcript: Transcript, { type, data }: Command): Annotation {
  if (type === "rule") return rule(thread, data);
  return type === "resolve" ? resolve(thread, transcript, data) : erase(thread, data);
}

function accept(thread: Thread, transcript: Transcript, command: Command, circumstances: Circumstances): Accepted {
  const { sender } = circumstances;
  checkLifecycle(thread, command);
  checkTurn(thread, command, sender.delivery);

  if (thread.status !== "open") {
    const entry = entryOf(command, sender, thread, annotate(thread, transcript, command));
    return thread.erased ? { entries: [], thread } : { entries: [entry], thread: evolve(thread, entry) };
  }

  const { facts, sequel } =
    command.type === "convene"
      ? convene(command.data, circumstances)
      : command.type === "skip"
        ? skip(thread, command.data)
        : takeTurn(thread, transcript, command);
  const own = entryOf(command, sender, thread, facts);
  const after = evolve(thread, own);
  const following = isConvened(after) ? sequel(after) : {};
  const midStep = !following.opens && !following.closes && !following.skips && own.kind !== "council_skipped";
  if (midStep) return { entries: [own], thread: after };
  const entries = conclude(own, after, following);
  return { entries, thread: entries.reduce(evolve, thread) };
}

export function decide(
  thread: Thread,
  transcript: Transcript,
  command: Command,
  circumstances: Circumstances,
): Decision {
  try {
    return accept(thread, transcript, command, circumstances);
  } catch (error) {
    if (error instanceof LedgerError) return { refused: problemOf(error) };
    throw error;
  }
}
