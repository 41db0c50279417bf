import type { ComponentChildren } from "preact";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { fold } from "../../src/domain/thread.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";

export type RecordOf<Protocol> = Extract<ConsultationRecord, { protocol: Protocol }>;

export interface Cell {
  readonly member: string;
  readonly round: number;
  readonly seq: number;
  readonly text: string;
  /** A class of the style sheet. */
  readonly colour: string;
  readonly confidence: number | string | null;
  readonly changed: boolean;
}

export interface BoardModel {
  readonly unit: "Round" | "Pass";
  readonly cells: readonly Cell[];
  /** The column in which members owe a turn. */
  readonly owedRound: number | undefined;
  roleOf(member: string): string | undefined;
}

export interface Dissent {
  readonly title: string;
  /** Whether someone still disagrees. */
  readonly stands: boolean;
  /** What it quotes, from which the page judges how tall it will be. */
  readonly quoted: unknown;
  readonly body: ComponentChildren;
}

/** A protocol's part of a thread's page. */
export interface ProtocolView {
  readonly agreement: string | null;
  readonly board: BoardModel;
  readonly dissent: Dissent;
  /** The case for the decision, which follows it in its column. */
  readonly account: ComponentChildren;
  /** What needs the page's whole width. */
  readonly details?: ComponentChildren;
}

export const memberTurns = (events: readonly LedgerEvent[]): LedgerEvent[] =>
  events.filter(({ kind }) => kind === "council_proposal" || kind === "council_critique");

/** The column of a turn that stands outside the rounds, as the adversary's does. */
export const AFTER_THE_ROUNDS = Number.MAX_SAFE_INTEGER;

export function owedRoundOf(events: readonly LedgerEvent[]): number | undefined {
  const { step } = fold(events);
  if (!step || step.type === "synthesize") return undefined;
  return step.stage ? AFTER_THE_ROUNDS : step.round;
}
