import type { Brief } from "../domain/cross-model/schemas.js";
import { refuse } from "../domain/errors.js";
import type { PastCommand } from "../domain/history.js";
import type { Policy } from "../domain/policy.js";
import { seatsOf } from "../domain/roster.js";
import { CHAIR, type Data } from "../domain/vocabulary.js";
import { randomHex } from "../handlers/commands/random.js";
import { type Move, ROSTER_FIELDS } from "./draft.js";

export type ForkPolicy = Policy & { readonly maxRounds?: number | null | undefined };

type Replacing = ReadonlyMap<string, string>;
type Seat = { id: string; model?: unknown };

const defined = (fields: object): object => Object.fromEntries(Object.entries(fields).filter(([, v]) => v != null));

/** The field in which a brief lists its seats, and those seats. */
function rosterIn(brief: Data): [string, Seat[]] {
  const field = ROSTER_FIELDS.find((name) => Array.isArray(brief[name])) ?? ROSTER_FIELDS[0];
  return [field, Array.isArray(brief[field]) ? seatsOf(brief[field].filter(Boolean) as Seat[]) : []];
}

function briefOf(brief: Data, replacing: Replacing, changes: ForkPolicy | undefined): Data {
  const { maxRounds, ...policy } = changes ?? {};
  const [field, seats] = rosterIn(brief);
  const members = [...replacing.keys()].filter((name) => name !== CHAIR);
  const unlisted = members.find((member) => !seats.some(({ id }) => id === member));
  if (unlisted)
    refuse(
      "INVALID_INPUT",
      `The brief does not list ${unlisted}: the rules seated it. Set its model in its profile.`,
      "replace",
    );
  const reseated = seats.map((seat) => {
    const model = replacing.get(seat.id);
    // The old model's family does not hold for the new one.
    return model ? { ...seat, model, family: undefined, replaces: seat.model ?? seat.id } : seat;
  });
  return {
    ...brief,
    ...(members.length > 0 && { [field]: reseated }),
    ...defined({ chair: replacing.get(CHAIR), maxRounds }),
    ...(changes && { policy: { ...(brief as Brief).policy, ...defined(policy) } }),
  };
}

/** The parent's commands as the fork sends them. The planner's run and its causes are the parent's alone. */
export function movesOf(past: readonly PastCommand[], replacing: Replacing, policy: ForkPolicy | undefined): Move[] {
  const [, seats] = rosterIn(past[0]?.command.data ?? {});
  return past.map(({ command: { type, id, actor, tokens, data }, circumstances: { sender } }) => {
    const move = { type, id, actor, tokens, data, supplied: sender.supplied };
    // An id of its own, so that of two forks made at once under one name, one is refused.
    if (type === "convene") return { ...move, id: `fork-${randomHex(6)}`, data: briefOf(data, replacing, policy) };
    const member = type === "skip" && tokens ? data.member : type === "propose" || type === "critique" ? actor : null;
    const seat = seats.find((each) => each.id === member && replacing.has(each.id));
    if (!seat) return move;
    // The roster now names the new model, so each copied turn names the one that gave it.
    const model = tokens?.model ?? (typeof seat.model === "string" ? seat.model : seat.id);
    return { ...move, tokens: { ...tokens, model } };
  });
}
