import { applyGate, kindOf, ONE, SCORE_SCALE, weigh } from "../../domain/cross-model/learned-gate.js";
import type { AppliedGate, LearnedGate } from "../../domain/policy.js";
import type { Evidence } from "../study/observation.js";
import { fitLogistic, type Sample } from "./logistic.js";

/** A resolved thread that a gate could let through. */
export interface Example extends Omit<Evidence, "erased"> {
  /** Its value of the gate's tag. */
  readonly group: string;
  readonly right: boolean;
}

export type Model = Pick<LearnedGate, "councils" | "models" | "options" | "by">;

/** A kind of council, a tag's value or an option that occurs in fewer items counts as never seen. */
export const FEWEST_ITEMS = 10;

/**
 * The prior spread of each kind of weight, in log-odds. A seat's weights are those that all seats share, plus its
 * model's and its tag's departures from them, so that a model or a value with few outcomes borrows from the rest.
 */
const SPREAD = { bias: 4, kind: 1.5, group: 1.5, option: 0.5, seat: 0.5, model: 0.3, groupSeat: 0.15 };

/** The keys that are common enough, in order, each with its first item. */
export function commonIn<Item>(items: readonly Item[], keyOf: (item: Item) => string | undefined): Map<string, Item> {
  const all = Map.groupBy(items, keyOf);
  const keys = [...all].flatMap(([key, { length }]) => (key !== undefined && length >= FEWEST_ITEMS ? key : []));
  return new Map(keys.sort().map((key) => [key, all.get(key)?.[0] as Item]));
}

/** Fits the chance that the majority is right. It covers these `councils`, and these `groups` of the tag `by`. */
export function fitModel(
  examples: readonly Example[],
  councils: readonly Pick<Evidence, "models" | "freeText">[],
  groups: readonly string[],
  by: string | undefined,
): Model {
  const options = commonIn(examples, ({ option }) => option);
  const columns = new Map<string, number>();
  const samples = examples.map(({ models, freeText, seats, option, group, right }): Sample => {
    const row = new Map<number, number>();
    function add(kind: keyof typeof SPREAD, name: string, value: number): void {
      const key = `${kind} ${name}`;
      const column = columns.getOrInsert(key, columns.size);
      row.set(column, (row.get(column) ?? 0) + value * SPREAD[kind]);
    }
    add("bias", "", 1);
    add("kind", kindOf({ models, freeText }), 1);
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
  const values = each(groups, (group) => ({
    bias: weight("group", group),
    seat: perSeat((at) => weight("groupSeat", `${at} ${group}`)),
  }));
  return {
    councils: councils.map(({ models, freeText }) => ({
      models: models.toSorted(),
      freeText,
      bias: weight("bias", "") + weight("kind", kindOf({ models, freeText })),
    })),
    models: each(new Set(councils.flatMap(({ models }) => models).sort()), (model) =>
      perSeat((at) => weight("seat", `${at}`) + weight("model", `${at} ${model}`)),
    ),
    options: each(options.keys(), (option) => weight("option", option)),
    ...(by && { by: { tag: by, values } }),
  };
}

/** Scores an example by the engine's own arithmetic, so that what is certified is what will run. */
export function scorerOf(model: Model): (example: Example) => number {
  const applied = new Map<string, AppliedGate["weights"]>();
  return ({ models, freeText, seats, option = "", group }) => {
    // No option is named "", so it stands for any that has no weight.
    const options = freeText ? [] : [Object.hasOwn(model.options, option) ? option : ""];
    const weights = applied.getOrInsertComputed(JSON.stringify([models, group, options]), () => {
      const roster = models.map((id) => ({ id }));
      const tags = model.by ? { [model.by.tag]: group } : {};
      return applyGate({ ...model, format: 1 } as LearnedGate, roster, options, tags).weights;
    });
    return weights ? weigh(weights, seats, 0) : Number.NEGATIVE_INFINITY;
  };
}
