/** Stands in for a figure that cannot be computed, until `explained` turns it into `null` with its reason. */
export class Unknown {
  constructor(readonly reason: string) {}
}

export type Maybe<Figure> = Figure | Unknown;

/** Figures by name, such as the models or the gate's actions. They are kept in maps, as any name may occur. */
type Named<Figure> = ReadonlyMap<string, Figure>;

export type Explained<Figures> = Figures extends Unknown
  ? null
  : Figures extends Named<infer Figure>
    ? Record<string, Explained<Figure>>
    : Figures extends readonly unknown[]
      ? { [Place in keyof Figures]: Explained<Figures[Place]> }
      : Figures extends object
        ? { [Name in keyof Figures]: Explained<Figures[Name]> } & { unavailable?: { [Name in keyof Figures]?: string } }
        : Figures;

function plain(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(plain);
  if (value instanceof Map) return Object.fromEntries([...value].map(([name, figure]) => [name, plain(figure)]));
  const figures: Record<string, unknown> = {};
  let unavailable: Record<string, string> | undefined;
  for (const [name, figure] of Object.entries(value)) {
    if (figure instanceof Unknown) unavailable = { ...unavailable, [name]: figure.reason };
    if (figure !== undefined) figures[name] = figure instanceof Unknown ? null : plain(figure);
  }
  return unavailable ? { ...figures, unavailable } : figures;
}

/** Plain JSON, in which an object that has a `null` figure gives the reason under `unavailable`. */
export const explained = <Figures>(figures: Figures): Explained<Figures> => plain(figures) as Explained<Figures>;
