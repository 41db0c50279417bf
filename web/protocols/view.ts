import type { ComponentChildren } from "preact";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { fold } from "../../src/domain/thread.js";
import { type Data, SIGN_OFF } from "../../src/domain/vocabulary.js";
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
  /** What the colours mean, where the cells do not say so themselves. */
  readonly legend?: Readonly<Record<string, string>>;
  roleOf(member: string): string | undefined;
}

export interface Dissent {
  readonly title: string;
  /** Whether someone still disagrees. */
  readonly stands: boolean;
  /** What to say where nobody does. */
  readonly emptyText: string | undefined;
  /** What it quotes, from which the page judges how tall it will be. */
  readonly quoted: unknown;
  readonly body: ComponentChildren;
}

/** The part of a thread's page that belongs to a protocol with a gate. */
export interface ProtocolView {
  readonly agreement: string | null;
  /** What a learned gate makes of the decision, and what it promises. */
  readonly estimate?: string | undefined;
  readonly board: BoardModel;
  readonly dissent: Dissent;
  /** The anonymous label under which its peers know each member. */
  readonly labels?: ReadonlyMap<string, string> | undefined;
  /** The case for the decision, which follows it in its column. */
  readonly account: ComponentChildren;
  /** What needs the page's whole width. */
  readonly details?: ComponentChildren;
}

export interface AdviceProps {
  /** False while the slider shows the past. */
  readonly present: boolean;
  readonly mayAsk: boolean;
  /** The state of its run, and the means to stop it. */
  readonly children: ComponentChildren;
}

/** The part of a protocol that only advises. It has no gate, so it takes the verdict's place as well. */
export interface AdviceView extends Pick<ProtocolView, "labels"> {
  /** What stands above the question. */
  readonly earlier: ComponentChildren;
  advice(props: AdviceProps): ComponentChildren;
}

export const optionsOf = (record: ConsultationRecord): readonly string[] | null =>
  "options" in record ? record.options : null;

export const memberTurns = (events: readonly LedgerEvent[]): LedgerEvent[] =>
  events.filter(
    ({ kind, facts }) => (kind === "council_proposal" || kind === "council_critique") && facts.stage !== SIGN_OFF,
  );

// Turns with a stage stand outside the rounds: the adversary's last look, and then the sign-off.
export const SIGN_OFF_COLUMN = Number.MAX_SAFE_INTEGER;
const LAST_LOOK_COLUMN = SIGN_OFF_COLUMN - 1;

function columnOf({ stage, round }: Data): number | undefined {
  if (stage) return stage === SIGN_OFF ? SIGN_OFF_COLUMN : LAST_LOOK_COLUMN;
  return round as number | undefined;
}

/** The chair's turns have stages of their own, and belong to no column. */
export const turnColumn = ({ kind, facts }: LedgerEvent): number | undefined =>
  kind === "council_synthesis" ? undefined : columnOf(facts);

export const columnName = (unit: string, column: number): string =>
  ({ [SIGN_OFF_COLUMN]: "Sign-off", [LAST_LOOK_COLUMN]: "Last look" })[column] ?? `${unit} ${column}`;

export function owedRoundOf(events: readonly LedgerEvent[]): number | undefined {
  const { step } = fold(events);
  if (!step || step.type === "synthesize") return undefined;
  return columnOf(step);
}
