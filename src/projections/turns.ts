import type { LedgerEvent, SignOffFacts, Tokens } from "../domain/facts.js";
import type { SignOff } from "../domain/sign-off.js";
import { fold, isConvened, type Mark, memberTurns, said, type Transcript } from "../domain/thread.js";
import { commandTypeOf, SIGN_OFF } from "../domain/vocabulary.js";
import type { Gist } from "./projection.js";
import { projectionOf } from "./projections.js";
import { signOffWords } from "./wording.js";

export interface TurnRow extends Gist {
  readonly threadId: string;
  readonly seq: number;
  readonly type: string;
  readonly actor: string;
  /** The model that the turn names, or else the one in its author's seat. */
  readonly model: string | null;
  /** Equal for equal answers within a thread, where the protocol counts them. It outlives erasure. */
  readonly position: number | null;
  readonly round: number;
  readonly stage: string | null;
  readonly at: string;
  readonly tokens: Tokens | undefined;
}

const signOffGist = (transcript: Transcript, { seq, facts }: Mark<SignOffFacts>): Gist => ({
  answer: signOffWords({ endorse: facts.endorse, proceed: facts.proceed ?? null }),
  rationale: said<SignOff>(transcript, seq).reason ?? null,
  confidence: facts.confidence,
});

/** The members' and the chair's turns, in the order of the log, in one shape for every protocol. */
export function turnRowsOf(events: readonly LedgerEvent[]): TurnRow[] {
  const thread = fold(events);
  if (!isConvened(thread)) return [];
  const projection = projectionOf(thread.brief.protocol);
  const seats: readonly { id: string; model?: string }[] = thread.brief.roster;
  return [...memberTurns(thread), ...thread.syntheses]
    .sort((a, b) => a.seq - b.seq)
    .map((turn) => {
      const { threadId, seq, kind, actor, t, tokens, facts } = events[turn.seq] as LedgerEvent;
      const { round, stage = null } = turn.facts;
      return {
        threadId,
        seq,
        type: commandTypeOf[kind],
        actor,
        model: tokens?.model ?? seats.find(({ id }) => id === actor)?.model ?? null,
        position: typeof facts.position === "number" ? facts.position : null,
        round,
        stage,
        at: t,
        tokens,
        ...(stage === SIGN_OFF
          ? signOffGist(events, turn as Mark<SignOffFacts>)
          : projection.gist(thread, events, turn)),
      };
    });
}

/** A turn as a row of the `turns` projection and of the CSV export, after its thread. */
export const turnCells = (turn: TurnRow): (string | number | null)[] => [
  turn.seq,
  turn.type,
  turn.actor,
  turn.model,
  turn.round,
  turn.stage,
  turn.at,
  turn.answer,
  turn.rationale,
  turn.confidence,
  turn.position,
  turn.tokens?.input ?? null,
  turn.tokens?.output ?? null,
  turn.tokens?.thinking ?? null,
  turn.tokens?.usd ?? null,
];
