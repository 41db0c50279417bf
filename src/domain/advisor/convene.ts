import { checked } from "../check.js";
import type { Sequel } from "../protocol.js";
import { checkRoster, seatsOf } from "../roster.js";
import type { Data } from "../vocabulary.js";
import { type Advisor, briefSchema } from "./schemas.js";

const FALLBACKS = ["oracle", "reviewer"];

function pickFrom(available: readonly string[]): { ids: string[]; fallbacks: string[] } {
  const own = [...new Set(available)].filter((id) => id.startsWith("council-")).slice(0, 3);
  const fallbacks = FALLBACKS.filter((id) => available.includes(id)).slice(0, Math.max(0, 2 - own.length));
  return { ids: [...own, ...fallbacks], fallbacks };
}

export function convene(data: Data): { facts: Advisor["brief"]; sequel: Sequel } {
  const { advisors, available, maxPasses } = checked(briefSchema, data);
  const { ids, fallbacks } = pickFrom(advisors?.length ? [] : (available ?? []));
  const seats = seatsOf(advisors?.length ? advisors : ids);
  checkRoster(seats, 1, 4, available?.length && !advisors?.length ? "data.available" : "data.advisors");
  const roster = seats.map(({ id, context, resumable }): Advisor["brief"]["roster"][number] => ({
    id,
    context: context ?? (id === "oracle" && fallbacks.includes(id) ? "fork" : "runtime-default-unknown"),
    resumable: resumable ?? true,
  }));
  return {
    facts: { roster, fallbacks, maxPasses: maxPasses ?? 2 },
    sequel: { opens: { type: "propose", round: 1, actors: roster.map(({ id }) => id) } },
  };
}
