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
  readonly body: ComponentChildren;
}

/** A protocol's part of a thread's page. */
export interface ProtocolView {
  readonly agreement: string | null;
  readonly board: BoardModel;
  readonly dissent: Dissent;
  /** The case for the decision, which stands below the dissent. */
  readonly account?: ComponentChildren;
  /** What needs the page's whole width. */
  readonly details?: ComponentChildren;
}

export const memberTurns = (events: readonly LedgerEvent[]): LedgerEvent[] =>
  events.filter(({ kind }) => kind === "council_proposal" || kind === "council_critique");

export function owedRoundOf(events: readonly LedgerEvent[]): number | undefined {
  const { step } = fold(events);
  return step?.type === "synthesize" ? undefined : step?.round;
}
