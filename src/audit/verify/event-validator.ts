import { readFileSync } from "node:fs";
import { Ajv, type ValidateFunction } from "ajv";
import type { LedgerEvent } from "../../domain/facts.js";

// Compiled whole, `schemas/event.json` is one function too large for V8 to optimise, and several times slower. So each
// kind's branch is compiled when it is first met, and each protocol's part of it as a function of its own.

interface Schema {
  readonly const?: string;
  readonly anyOf?: readonly Schema[];
  readonly properties?: Readonly<Record<string, Schema>>;
}

const published: Schema = JSON.parse(readFileSync(new URL("../../../schemas/event.json", import.meta.url), "utf8"));

// The 2020 dialect tracks evaluated properties, at a cost. `strictSchema` refuses any keyword that this one would skip.
const ajv = new Ajv({
  meta: false,
  validateSchema: false,
  strict: false,
  strictSchema: true,
  inlineRefs: false,
  messages: false,
});

function inParts(branch: Schema): object {
  const definitions: Record<string, Schema> = {};
  const referTo = (part: Schema): object => {
    const name = `part${Object.keys(definitions).length}`;
    definitions[name] = part;
    return { $ref: `#/definitions/${name}` };
  };
  const properties = Object.entries(branch.properties ?? {}).map(([name, field]) => [
    name,
    field.anyOf?.some((part) => part.properties) ? { ...field, anyOf: field.anyOf.map(referTo) } : field,
  ]);
  return { ...branch, properties: Object.fromEntries(properties), definitions };
}

const validators = new Map<string, ValidateFunction>();

export function fitsPublishedSchema(event: LedgerEvent): boolean {
  let validate = validators.get(event.kind);
  if (!validate) {
    const branch = published.anyOf?.find(({ properties }) => properties?.kind?.const === event.kind);
    if (!branch) return false;
    validate = ajv.compile(inParts(branch));
    validators.set(event.kind, validate);
  }
  return validate(event);
}
