import { z } from "zod";
import { refuse } from "./errors.js";
import { identifier, listOf } from "./fields.js";
import { CHAIR, ENGINE, PRINCIPAL } from "./vocabulary.js";

export const modelBindingsSchema = listOf(
  z.union([identifier, z.looseObject({ id: identifier, model: identifier.nullish(), family: identifier.nullish() })]),
);

export const namedRosterFacts = z.array(
  z.strictObject({ id: identifier, model: identifier.optional(), family: identifier.optional() }),
);

const reserved: readonly string[] = [CHAIR, ENGINE, PRINCIPAL];

/** A roster entry is an id, or an object with one. */
export const seatsOf = <Seat extends { id: string }>(
  entries: readonly (string | Seat)[] | null | undefined,
): (Partial<Seat> & { id: string })[] =>
  (entries ?? []).map((entry) => (typeof entry === "string" ? ({ id: entry } as Seat) : entry));

export function checkRoster(roster: readonly { id: string }[], least: number, most: number, path: string): void {
  if (roster.length < least || roster.length > most) {
    refuse(
      "ROSTER_INVALID",
      `This council seats ${least} to ${most} members, and ${path} gives ${roster.length}.`,
      path,
    );
  }
  roster.forEach(({ id }, place) => {
    if (reserved.includes(id)) refuse("ROSTER_INVALID", `The id ${id} is reserved. Give that seat another.`, path);
    if (roster.findIndex((seat) => seat.id === id) < place) {
      refuse("ROSTER_INVALID", `The roster names ${id} twice. Give each seat its own id, such as ${id}#2.`, path);
    }
  });
}
