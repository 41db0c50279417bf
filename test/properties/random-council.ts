import * as fc from "fast-check";
import {
  convene,
  conveneAdvisors,
  convenePanel,
  conveneSpecialists,
  seats,
  skipCouncil,
  skipMember,
  skipRound,
} from "../support/commands.js";

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const roster = (least, most) => fc.integer({ min: least, max: most }).map((size) => seats.slice(0, size));
const riskTier = maybe(fc.constantFrom("T1", "T3"));

export const briefs = {
  "cross-model": fc
    .record({
      modelBindings: roster(2, 5),
      options: fc.constantFrom(["Red", "Blue"], ["Red", "Blue", "Green"], null),
      maxRounds: fc.integer({ min: 1, max: 4 }),
      policy: fc.record({ earlyStop: fc.boolean() }),
      tokenBudget: maybe(fc.integer({ min: 200, max: 3000 })),
      tokensPerTurn: fc.constant(100),
      riskTier,
    })
    .map(convene),
  advisor: fc.record({ advisors: roster(1, 4), maxPasses: fc.constantFrom(2, 3), riskTier }).map(conveneAdvisors),
  specialist: fc
    .oneof(
      { weight: 4, arbitrary: fc.record({ specialists: roster(1, 4), highStakes: fc.boolean(), riskTier }) },
      { weight: 1, arbitrary: fc.record({ specialists: roster(2, 4), coordination: fc.constant("independent") }) },
    )
    .map(conveneSpecialists),
  panel: fc.record({ modelBindings: roster(1, 4), review: fc.boolean() }).map(convenePanel),
};

/** Every text that a member or the chair writes has this form, so that it can be traced. */
export const WORDS = /said-\d+-\d+/g;

/** Plays every part in a council, from its tasks alone. `draw(n)` gives a whole number below n. */
export function player(draw) {
  const pick = (items) => items[draw(items.length)];
  let turn = 0;
  let texts = 0;
  const calm = draw(2) === 0;

  function fill(schema, name) {
    if (schema.anyOf) return draw(5) === 0 ? null : fill(schema.anyOf[0], name);
    if (schema.enum || schema.const) return schema.const ?? pick(schema.enum);
    if (schema.type === "object")
      return Object.fromEntries(Object.entries(schema.properties).map(([key, field]) => [key, fill(field, key)]));
    if (schema.type === "array")
      return Array.from({ length: Math.min(schema.maxItems ?? 2, (schema.minItems ?? 0) + draw(3)) }, () =>
        fill(schema.items, name),
      );
    if (schema.type === "boolean") return name === "escalate" ? draw(10) === 0 : draw(name === "endorse" ? 8 : 3) > 0;
    if (schema.type === "number") return pick([0.3, 0.7, 0.9, 1]);
    return /answer$/i.test(name) ? pick(["said-0-1", "said-0-2"]) : `said-${turn}-${texts++}`;
  }

  /** What a schema cannot say: which ids must appear, each once. */
  function reply({ schema, packet, type }) {
    const data = fill(schema);
    // Or hardly any council would get as far as its sign-off.
    if (calm) for (const field of ["must_fix", "ownerDecisions"]) data[field] &&= [];
    if (calm && data.confidence?.level) data.confidence.level = "high";
    if (calm && data.verdict === "fail") data.verdict = "pass";
    const one = (list, key) => (id) => ({ ...fill(schema.properties[list].items), [key]: id });
    if (type === "critique" && packet.claims)
      data.responses = packet.claims.map(({ id }) => id).map(one("responses", "claimId"));
    if (data.ranking) data.ranking = [...new Set(data.ranking)];
    if (packet.items) {
      const ids = packet.items.map(({ id }) => id);
      data.applied = ids.filter(() => draw(3) > 0);
      data.deferred = ids.filter((id) => !data.applied.includes(id)).map(one("deferred", "id"));
      data.conflicts = packet.needResolution.map(one("conflicts", "id"));
    }
    return data;
  }

  return (tasks) => {
    turn++;
    const task = pick(tasks);
    const roll = draw(60);
    const skip =
      roll === 0
        ? skipCouncil()
        : roll < 3
          ? skipRound()
          : roll < 8 &&
            skipMember(
              roll < 6 && task.actor !== "chair" ? task.actor : pick(seats),
              pick(["timeout", "fallback-failed"]),
            );
    const tokens = pick([undefined, { input: 20, output: 20 }, { input: 300, output: 50 }]);
    return {
      id: `turn-${turn}`,
      ...(skip || { type: task.type, actor: task.actor, task: task.key, tokens, data: reply(task) }),
    };
  };
}
