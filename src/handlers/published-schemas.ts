import { readFileSync } from "node:fs";
import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";

/** Checks values against a file in `schemas/`, just as an outside program would. */
export function publishedValidator(name: "event" | "record" | "command" | "reply" | "tasks"): ValidateFunction {
  const schema = JSON.parse(readFileSync(new URL(`../../schemas/${name}.json`, import.meta.url), "utf8"));
  return new Ajv2020({ validateSchema: false, strict: false }).compile(schema);
}
