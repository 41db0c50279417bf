import type { LedgerEvent, Tokens } from "../domain/facts.js";
import { fold, isConvened } from "../domain/thread.js";
import { commandTypeOf } from "../domain/vocabulary.js";
import type { Gist } from "./projection.js";
import { projectionOf } from "./projections.js";

export interface TurnRow extends Gist {
  readonly threadId: string;
  readonly seq: number;
  readonly type: string;
  readonly actor: string;
  readonly round: number;
  readonly stage: string | null;
  readonly at: string;
  readonly tokens: Tokens | undefined;
}

/** The members' and the chair's turns, in the order of the log, in one shape for every protocol. */
export function turnRowsOf(events: readonly LedgerEvent[]): TurnRow[] {
  const thread = fold(events);
  if (!isConvened(thread)) return [];
  const projection = projectionOf(thread.brief.protocol);
  return [...thread.proposals, ...thread.critiques, ...thread.syntheses]
    .sort((a, b) => a.seq - b.seq)
    .map((turn) => {
      const { threadId, seq, kind, actor, t, tokens } = events[turn.seq] as LedgerEvent;
      const { round, stage = null } = turn.facts;
      return {
        threadId,
        seq,
        type: commandTypeOf[kind],
        actor,
        round,
        stage,
        at: t,
        tokens,
        ...projection.gist(thread, events, turn),
      };
    });
}
