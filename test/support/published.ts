import { expect } from "vitest";
import { publishedValidator } from "../../src/handlers/published-schemas.js";

const validators = new Map();

/** Checks a value with ajv against its file in `schemas/`, and returns it. */
export function published(name, value) {
  if (!validators.has(name)) validators.set(name, publishedValidator(name));
  const validate = validators.get(name);
  if (!validate(value))
    expect.fail(`${JSON.stringify(value)} breaks schemas/${name}.json: ${JSON.stringify(validate.errors)}`);
  return value;
}
