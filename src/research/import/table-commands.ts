import { seatedIds } from "../../domain/thread.js";
import type { Draft, Move } from "../draft.js";
import { suppliedSkip } from "./source.js";
import type { Debate } from "./table-debate.js";

function convene({ question, options, tags, members, rounds }: Debate, sourceThread: string | undefined): Move {
  const modelBindings = members.map(({ id, name }) => ({
    id,
    model: rounds.map(([, turns]) => turns.get(name)?.tokens.model).find(Boolean),
    name: name === id ? undefined : name,
  }));
  return {
    type: "convene",
    supplied: question === undefined || undefined,
    data: {
      question: question ?? "(The table does not give the question.)",
      options: options.length > 0 ? options : undefined,
      modelBindings,
      maxRounds: rounds.length,
      tags: Object.keys(tags).length > 0 ? tags : undefined,
      metadata: sourceThread === undefined ? undefined : { sourceThread },
    },
  };
}

/** Sends a table's turns through the rules. Whatever the rules need and the table lacks is marked as supplied. */
export function draftDebate(draft: Draft, debate: Debate, sourceThread: string | undefined): Draft {
  const { members, rounds, truth } = debate;
  const held = new Map<string, string | null>();
  const turnOf = (round: number, actor: string, answer: string | null, more?: object): Move =>
    round === 0
      ? { type: "propose", actor, data: { answer, ...more } }
      : { type: "critique", actor, data: { revisedAnswer: answer, changedMind: answer !== held.get(actor), ...more } };

  draft.add(convene(debate, sourceThread));
  rounds.forEach(([number, turns], round) => {
    const isLast = round === rounds.length - 1;
    const afterGap = round > 0 && number !== (rounds[0]?.[0] as number) + round;
    for (const { id, name } of members) {
      const turn = turns.get(name);
      if (turn) {
        const { answer, confidence, rationale, tokens, row } = turn;
        const sourceRound = afterGap ? number : undefined;
        draft.add({ ...turnOf(round, id, answer, { confidence, rationale, sourceRound }), tokens }, `row ${row}`);
        held.set(id, answer);
        continue;
      }
      const seated = seatedIds(draft.thread);
      if (!seated.includes(id)) continue;
      // A skip is for good, and another round needs two seats. Otherwise the seat just keeps what it held.
      const leaves = !rounds.slice(round).some(([, later]) => later.has(name)) && (isLast || seated.length > 2);
      if (leaves) {
        draft.add(suppliedSkip("member", "other", "The table has no later row of this member.", { member: id }));
      } else {
        held.set(id, held.get(id) ?? null);
        draft.add({ ...turnOf(round, id, held.get(id) ?? null), supplied: true });
      }
    }
    if (round > 0 || isLast) draft.add({ type: "synthesize", supplied: true, data: isLast ? {} : { final: false } });
  });
  if (truth !== undefined) draft.add({ type: "resolve", data: { answer: truth } });
  return draft;
}
