import { applyGate, ONE, rosterKey, SCORE_SCALE, weigh } from "../../domain/cross-model/learned-gate.js";
import type { AppliedGate, LearnedGate } from "../../domain/policy.js";
import type { Evidence } from "../study/observation.js";
import { groupBy } from "../study/statistics.js";
import { fitLogistic, type Sample } from "./logistic.js";

/** A resolved thread that a gate could let through. */
export interface Example extends Evidence {
  /** Its value of the gate's tag. */
  readonly group: string;
  readonly right: boolean;
}

export type Model = Pick<LearnedGate, "rosters" | "bias" | "models" | "options" | "by">;

/** A roster, a tag's value or an option that occurs in fewer items counts as never seen. */
export const FEWEST_ITEMS = 10;

/**
 * The prior spread of each kind of weight, in log-odds. A seat's weights are those that all seats share, plus its
 * model's and its tag's departures from them, so that a model or a value with few outcomes borrows from the rest.
 */
const SPREAD = { bias: 4, group: 1.5, option: 0.5, seat: 0.5, model: 0.3, groupSeat: 0.15 };

export const commonIn = <Item>(items: readonly Item[], keyOf: (item: Item) => string | undefined): string[] =>
  [...groupBy(items, keyOf)]
    .flatMap(([key, { length }]) => (key !== undefined && length >= FEWEST_ITEMS ? [key] : []))
    .sort();

/** Fits the chance that the majority is right. It covers these `rosters`, and these `groups` of the tag `by`. */
export function fitModel(
  examples: readonly Example[],
  rosters: readonly string[],
  groups: readonly string[],
  by: string | undefined,
): Model {
  const options = new Set(commonIn(examples, ({ option }) => option));
  const columns = new Map<string, number>();
  const samples = examples.map(({ models, seats, option, group, right }): Sample => {
    const row = new Map<number, number>();
    function add(kind: keyof typeof SPREAD, name: string, value: number): void {
      const key = `${kind} ${name}`;
      const column = columns.get(key) ?? columns.set(key, columns.size).size - 1;
      row.set(column, (row.get(column) ?? 0) + value * SPREAD[kind]);
    }
    add("bias", "", 1);
    if (by) add("group", group, 1);
    if (option !== undefined && options.has(option)) add("option", option, 1);
    seats.forEach((features, place) => {
      for (const [at, value] of features.entries()) {
        if (value === 0) continue;
        add("seat", `${at}`, value / ONE);
        add("model", `${at} ${models[place]}`, value / ONE);
        if (by) add("groupSeat", `${at} ${group}`, value / ONE);
      }
    });
    return { columns: [...row.keys()], values: [...row.values()], right };
  });

  const fitted = fitLogistic(samples, columns.size);
  const weight = (kind: keyof typeof SPREAD, name: string): number =>
    Math.round(((fitted[columns.get(`${kind} ${name}`) ?? -1] ?? 0) * SPREAD[kind] * SCORE_SCALE) / ONE) + 0;
  const perSeat = (weightAt: (at: number) => number): number[] =>
    (examples[0]?.seats[0] ?? []).map((_, at) => weightAt(at));
  const each = <Value>(names: Iterable<string>, valueFor: (name: string) => Value): Record<string, Value> =>
    Object.fromEntries([...names].map((name) => [name, valueFor(name)]));
  const seated = rosters.map((roster) => roster.split(" "));
  const values = each(groups, (group) => ({
    bias: weight("group", group),
    seat: perSeat((at) => weight("groupSeat", `${at} ${group}`)),
  }));
  return {
    rosters: seated,
    bias: weight("bias", ""),
    models: each(new Set(seated.flat()), (model) =>
      perSeat((at) => weight("seat", `${at}`) + weight("model", `${at} ${model}`)),
    ),
    options: each(options, (option) => weight("option", option)),
    ...(by && { by: { tag: by, values } }),
  };
}

/** Scores an example that the model covers by the engine's own arithmetic, so that what is certified is what will run. */
export function scorerOf(model: Model): (example: Example) => number {
  const applied = new Map<string, AppliedGate["weights"]>();
  return ({ models, seats, option, group }) => {
    const options = option !== undefined && Object.hasOwn(model.options, option) ? [option] : [];
    const key = [...models, group, ...options].join(" ");
    if (!applied.has(key)) {
      const gate = { ...model, format: 1, rosters: [rosterKey(models).split(" ")] } as LearnedGate;
      const roster = models.map((id) => ({ id }));
      applied.set(key, applyGate(gate, roster, options, model.by ? { [model.by.tag]: group } : {}).weights);
    }
    return weigh(applied.get(key) as NonNullable<AppliedGate["weights"]>, seats, 0);
  };
}
