import { refuse } from "../../domain/errors.js";
import { MAX_COMMAND_BYTES, MAX_DEPTH } from "../../domain/vocabulary.js";

export const tooLarge = (): never =>
  refuse(
    "TOO_LARGE",
    `A command may be at most ${MAX_COMMAND_BYTES / 1024} KiB. Shorten its text, or refer to long material instead of quoting it.`,
  );

/** The most bytes that one character or one number can take in JSON. */
const WIDEST = 26;

/**
 * A private copy of a command as plain JSON, within the limits. The caller may change its own object afterwards,
 * and what is judged is exactly what is stored.
 */
export function plainJson(command: unknown): unknown {
  let weight = 0;
  let invalid: string | undefined;
  const trail: (string | number)[] = [];

  function copy(value: unknown, depth: number): unknown {
    weight += typeof value === "string" ? value.length + 1 : 1;
    if (weight > MAX_COMMAND_BYTES) tooLarge();
    if (typeof value === "string") return value.toWellFormed();
    if (value === null || typeof value === "boolean") return value;
    // Adding zero turns -0, which JSON cannot hold, into 0.
    if (typeof value === "number" && Number.isFinite(value)) return value + 0;
    if (value instanceof Date && !Number.isNaN(value.getTime())) return value.toISOString();
    if (!Array.isArray(value) && Object.prototype.toString.call(value) !== "[object Object]") {
      invalid ??= trail
        .slice(0, depth)
        .map((step) => (typeof step === "number" ? `[${step}]` : `.${step.slice(0, 128)}`))
        .join("")
        .slice(1);
      return null;
    }
    if (depth >= MAX_DEPTH) refuse("TOO_LARGE", `A command may be nested at most ${MAX_DEPTH} deep. Flatten its data.`);
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      for (let place = 0; place < value.length; place++) {
        trail[depth] = place;
        items.push(copy(value[place], depth + 1));
      }
      return items;
    }
    const fields: Record<string, unknown> = {};
    for (const key of Object.keys(value as object)) {
      const field = (value as Record<string, unknown>)[key];
      if (field === undefined) continue;
      trail[depth] = key;
      weight += key.length;
      if (key !== "__proto__") fields[key.toWellFormed()] = copy(field, depth + 1);
      else
        Object.defineProperty(fields, key, {
          value: copy(field, depth + 1),
          enumerable: true,
          writable: true,
          configurable: true,
        });
    }
    return fields;
  }

  const result = copy(command, 0);
  // The order of keys does not change the size, so this is that of the canonical form.
  if (weight * WIDEST > MAX_COMMAND_BYTES && Buffer.byteLength(JSON.stringify(result)) > MAX_COMMAND_BYTES) tooLarge();
  if (invalid)
    refuse(
      "INVALID_COMMAND",
      `${invalid} cannot be stored as JSON. Use text, a finite number, true, false, null, a list or an object.`,
      invalid,
    );
  return result;
}
