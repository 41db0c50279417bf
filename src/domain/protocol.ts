import type { z } from "zod";
import type { Gate, SkipFacts, Step } from "./facts.js";
import type { Settings } from "./settings.js";
import type { Assignment } from "./task.js";
import type { Convened, ProtocolFacts, Transcript } from "./thread.js";
import type { Data } from "./vocabulary.js";

/** An open thread, as a protocol sees it. */
export interface Sitting<P extends ProtocolFacts = ProtocolFacts> {
  readonly thread: Convened<P>;
  readonly transcript: Transcript;
  readonly step: Step;
}

export interface Closing<P extends ProtocolFacts = ProtocolFacts> {
  readonly gate: Gate;
  readonly hasDecision: boolean;
  readonly facts?: P["synthesis"];
}

/** What follows a command: skips that the engine logs, then a new step or the end. A `council` skip is an end too. */
export interface Sequel<P extends ProtocolFacts = ProtocolFacts> {
  readonly skips?: readonly SkipFacts[];
  readonly opens?: Step;
  readonly closes?: Closing<P>;
}

export type Part = "brief" | "proposal" | "critique" | "synthesis";

/** The rules of one kind of council. A method that judges a payload returns its facts, or refuses it. */
export interface Protocol<P extends ProtocolFacts = ProtocolFacts> {
  /** The payload of each kind of event, and the facts that this protocol adds to it. */
  readonly schemas: Readonly<Record<`${Part}Schema`, z.ZodType> & Record<`${Part}Facts`, z.ZodObject>>;
  convene(data: Data, settings: Settings, imported: boolean): { facts: P["brief"]; sequel: Sequel<P> };
  propose(sitting: Sitting<P>, member: string, data: Data): P["proposal"];
  critique(sitting: Sitting<P>, member: string, data: Data): P["critique"];
  synthesize(sitting: Sitting<P>, data: Data): P["synthesis"];
  /** What follows once no member owes a turn in `step`. Also asked after a skip while the chair's turn is owed. */
  afterMembers(thread: Convened<P>, step: Step): Sequel<P>;
  /** What follows the chair's turn, which is the thread's last synthesis. */
  afterChair(thread: Convened<P>, step: Step): Sequel<P>;
  /** Does once what the step's tasks share, and gives the way to each actor's own. */
  assign(sitting: Sitting<P>): (actor: string) => Assignment;
  /** The configuration that the brief was judged under, so that a replay reads none. */
  settingsOf?(brief: P["brief"], data: Data): Settings;
  /** Where the brief asks for laxer rules than those configured, the path of that field. */
  loosens?(data: Data, settings: Settings): string | undefined;
  /** The position that an outcome's answer stands for. */
  positionOf?(thread: Convened<P>, transcript: Transcript, answer: string): number | undefined;
}

export const notConvened = (reason: SkipFacts["reason"]): { skips: SkipFacts[] } => ({
  skips: [{ scope: "council", reason }],
});

/** The strictest action that has a reason, with that action's reasons. */
export function gateFrom(escalate: Record<string, boolean>, flag: Record<string, boolean>): Gate {
  const holding = (reasons: Record<string, boolean>): string[] => Object.keys(reasons).filter((key) => reasons[key]);
  const grave = holding(escalate);
  if (grave.length > 0) return { action: "escalate", reasons: grave };
  const reasons = holding(flag);
  return { action: reasons.length > 0 ? "adopt-flagged" : "adopt", reasons };
}
