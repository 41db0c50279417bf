/** A deep copy of JSON that the engine built, without its absent fields. Unlike `structuredClone` it shares the strings. */
export function plainCopy<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(plainCopy) as Value;
  const present = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(present.map(([key, field]) => [key, plainCopy(field)])) as Value;
}
