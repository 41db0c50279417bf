import type { z } from "zod";
import type { BriefFacts, OutcomeFacts, SkipFacts, Step } from "./facts.js";
import type { Settings } from "./settings.js";
import type { Assignment } from "./task.js";
import type { Convened, ProtocolFacts, Transcript } from "./thread.js";
import type { Data } from "./vocabulary.js";

/** An open thread, as a protocol sees it. */
export interface OpenThread<P extends ProtocolFacts = ProtocolFacts> {
  readonly thread: Convened<P>;
  readonly transcript: Transcript;
  readonly step: Step;
}

/** What follows a command: skips that the engine logs, then a new step or the end. A `council` skip is an end too. */
export interface Sequel {
  readonly skips?: readonly SkipFacts[];
  readonly opens?: Step;
  /** The deliberation is over. Sign-off and the gate come next. */
  readonly ends?: true;
}

/** Members who hold the decision, each with its confidence. */
export type Backers = ReadonlyMap<string, number | null>;

/** Who holds the decision when the deliberation ends. */
export interface Backing {
  /** By the chair's account. */
  readonly backers: Backers;
  /** Those whose own turns do not speak of this very text, and who must therefore sign it off. */
  readonly signers: readonly string[];
  /** A majority is not enough. */
  readonly needsAll?: true;
}

/** The backers that count: those who were not lost, and after a sign-off those who gave it. */
export interface Support {
  readonly roster: readonly string[];
  readonly backers: Backers;
  readonly signed: boolean;
}

/** Each of the gate's reasons, and whether it holds. */
export type Reasons = Readonly<Record<string, boolean>>;

/** A protocol's part of the gate. */
export interface Assessment<P extends ProtocolFacts = ProtocolFacts> {
  readonly hasDecision: boolean;
  /** The option that was decided on. */
  readonly position?: number | null;
  readonly escalate: Reasons;
  readonly flag: Reasons;
  /** What the closing event says in place of the chair's turn, after a sign-off. */
  readonly facts?: P["synthesis"];
}

/** A protocol's part in deciding what may go ahead. */
export interface GateRules<P extends ProtocolFacts = ProtocolFacts> {
  backing(thread: Convened<P>): Backing;
  assess(thread: Convened<P>, support: Support): Assessment<P>;
  /** For a sign-off: the text to be cleared, and the member's own last turn. */
  toSign(open: OpenThread<P>, member: string): Pick<Assignment, "material" | "drewOn">;
}

export type Part = "brief" | "proposal" | "critique" | "synthesis";

/** The rules of one kind of council. A method that judges a payload returns its facts, or refuses it. */
export interface Protocol<P extends ProtocolFacts = ProtocolFacts> {
  /** The payload of each kind of event, and the facts that this protocol adds to it. */
  readonly schemas: Readonly<Record<`${Part}Schema`, z.ZodType> & Record<`${Part}Facts` | "briefSchema", z.ZodObject>>;
  /** The brief's field that lists the seats. */
  readonly rosterField: string;
  convene(
    data: Data,
    settings: Settings,
    imported: boolean,
    recorded?: BriefFacts & P["brief"],
  ): { facts: P["brief"]; sequel: Sequel };
  propose(open: OpenThread<P>, member: string, data: Data): P["proposal"];
  critique(open: OpenThread<P>, member: string, data: Data): P["critique"];
  synthesize(open: OpenThread<P>, data: Data): P["synthesis"];
  /** What follows once no member owes a turn in `step`. Also asked after a skip while the chair's turn is owed. */
  afterMembers(thread: Convened<P>, step: Step): Sequel;
  /** What follows the chair's turn, which is the thread's last synthesis. */
  afterChair(thread: Convened<P>, step: Step): Sequel;
  /** Absent where the result is only advice. */
  readonly gate?: GateRules<P>;
  /** The part of the brief that this protocol's members see. */
  shownBrief(transcript: Transcript): Record<string, unknown>;
  /** Does once what the step's tasks share, and gives the way to each actor's own. */
  assign(open: OpenThread<P>): (actor: string) => Assignment;
  /** The configuration that the brief was judged under, so that a replay reads none. */
  settingsOf?(brief: P["brief"], data: Data): Settings;
  /** The position that an answer stands for. With options, it refuses any other answer. */
  positionOf?(thread: Convened<P>, transcript: Transcript, answer: string, path: string): number | undefined;
  /** What a `resolve` says of the decision and the members, beyond its position. */
  gradesOf?(thread: Convened<P>, transcript: Transcript, data: Data): OutcomeFacts;
}

export const notConvened = (reason: SkipFacts["reason"]): { skips: SkipFacts[] } => ({
  skips: [{ scope: "council", reason }],
});
