/** JavaScript lists keys that look like array indexes first, whatever order they were added in. */
const startsWithDigit = (key: string): boolean => key.charCodeAt(0) <= 57 && key.charCodeAt(0) >= 48;

/** An object's keys in RFC 8785 order, which is that of UTF-16 code units. */
function sortedKeys(object: object): string[] {
  const keys = Object.keys(object);
  if (keys.length > 24) return keys.sort();
  // For the small objects of an event, this is several times faster than the general sort.
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let place = next;
    for (; place > 0 && (keys[place - 1] as string) > key; place--) keys[place] = keys[place - 1] as string;
    keys[place] = key;
  }
  return keys;
}

function spelledOut(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(spelledOut).join(",")}]`;
  const object = value as Record<string, unknown>;
  const present = sortedKeys(object).filter((key) => object[key] !== undefined);
  return `{${present.map((key) => `${JSON.stringify(key)}:${spelledOut(object[key])}`).join(",")}}`;
}

/** The RFC 8785 form of a JSON value. Properties that are `undefined` are absent. */
export function canonicalJson(value: unknown): string {
  let orderHolds = true;
  const sorted = (node: unknown): unknown => {
    if (typeof node !== "object" || node === null) return node;
    if (Array.isArray(node)) return node.map(sorted);
    const copy: Record<string, unknown> = {};
    for (const key of sortedKeys(node)) {
      const child = (node as Record<string, unknown>)[key];
      if (startsWithDigit(key) || key === "__proto__") orderHolds = false;
      else if (child !== undefined) copy[key] = sorted(child);
    }
    return copy;
  };
  // One native call on a sorted copy is the fast way, wherever an object can hold its keys in that order.
  const copy = sorted(value);
  return orderHolds ? JSON.stringify(copy) : spelledOut(value);
}
