import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect } from "vitest";

const schemaNamed = (name) => JSON.parse(readFileSync(new URL(`../../schemas/${name}.json`, import.meta.url), "utf8"));
const compiled = (schema) =>
  new Ajv2020({ validateSchema: false, strict: false, code: { optimize: false } }).compile(schema);

/** Checks values against a file in `schemas/`, just as an outside program would. */
export const publishedValidator = (name) => compiled(schemaNamed(name));

/** These schemas are unions that one field tells apart. A single branch is many times quicker to compile and to run. */
const KEYS = { event: "kind", record: "protocol" };

function validatorFor(name, key) {
  const schema = schemaNamed(name);
  const branch = key && (schema.anyOf ?? schema.oneOf).find(({ properties }) => properties[KEYS[name]].const === key);
  return compiled(branch || schema);
}

const validators = new Map();

/** Checks a value with ajv against its file in `schemas/`, and returns it. */
export function published(name, value) {
  const key = value?.[KEYS[name]];
  const validate = validators.getOrInsertComputed(`${name} ${key}`, () => validatorFor(name, key));
  if (!validate(value))
    expect.fail(`${JSON.stringify(value)} breaks schemas/${name}.json: ${JSON.stringify(validate.errors)}`);
  return value;
}
