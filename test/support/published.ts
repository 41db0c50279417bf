import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect } from "vitest";

/** Checks values against a file in `schemas/`, just as an outside program would. */
export function publishedValidator(name) {
  const schema = JSON.parse(readFileSync(new URL(`../../schemas/${name}.json`, import.meta.url), "utf8"));
  // Optimising the generated code takes longer than all of a test file's checks.
  return new Ajv2020({ validateSchema: false, strict: false, code: { optimize: false } }).compile(schema);
}

const validators = new Map();

/** Checks a value with ajv against its file in `schemas/`, and returns it. */
export function published(name, value) {
  if (!validators.has(name)) validators.set(name, publishedValidator(name));
  const validate = validators.get(name);
  if (!validate(value))
    expect.fail(`${JSON.stringify(value)} breaks schemas/${name}.json: ${JSON.stringify(validate.errors)}`);
  return value;
}
