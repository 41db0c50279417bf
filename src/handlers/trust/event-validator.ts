import { readFileSync } from "node:fs";
import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import type { LedgerEvent } from "../../domain/facts.js";

interface Branch {
  readonly properties: { readonly kind: { readonly const: string } };
}

const { anyOf: branches } = JSON.parse(
  readFileSync(new URL("../../../schemas/event.json", import.meta.url), "utf8"),
) as {
  anyOf: Branch[];
};
const ajv = new Ajv2020({
  validateSchema: false,
  strict: false,
  meta: false,
  messages: false,
  code: { optimize: false },
});
const validators = new Map<string, ValidateFunction>();

/**
 * Whether an event fits `schemas/event.json`, which has one branch for each kind. Compiled whole, the schema is one
 * function too large for V8 to optimise, so each kind's branch is compiled alone, when it is first met.
 */
export function fitsPublishedSchema(event: LedgerEvent): boolean {
  let validate = validators.get(event.kind);
  if (!validate) {
    const branch = branches.find(({ properties }) => properties.kind.const === event.kind);
    if (!branch) return false;
    validate = ajv.compile(branch);
    validators.set(event.kind, validate);
  }
  return validate(event);
}
