import { z } from "zod";
import { type ErrorCode, listed, quoted, refuse } from "./errors.js";

type Issue = z.core.$ZodIssue;

function pathText(root: string, path: readonly PropertyKey[]): string {
  const steps = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key).slice(0, 128)}`));
  return `${root}${steps.join("")}`.replace(/^\./, "");
}

/** Of a union's branches, the one whose type the value has says the most. */
function innermost(issue: Issue): Issue {
  const fitsType = ([first]: Issue[]): boolean => first?.code !== "invalid_type" || first.path.length > 0;
  const inner =
    issue.code === "invalid_union"
      ? issue.errors.find(fitsType)?.[0]
      : issue.code === "invalid_key"
        ? issue.issues[0]
        : undefined;
  return inner ? innermost({ ...inner, path: [...issue.path, ...inner.path] }) : issue;
}

function describe(issue: Issue, root: string, value: unknown): { path: string; message: string } {
  if (issue.code === "unrecognized_keys") {
    const path = pathText(root, [...issue.path, ...issue.keys.slice(0, 1)]);
    const advice = root === "" && issue.path.length === 0 ? "A payload's fields belong in data" : "Check the spelling";
    return { path, message: `Unknown key ${listed(issue.keys.map(quoted))}. ${advice}.` };
  }
  const path = pathText(root, issue.path);
  const found = issue.path.reduce((parent, key) => (parent as Record<PropertyKey, unknown> | null)?.[key], value);
  if (found === undefined) return { path, message: `${path} is missing. Add it.` };
  const message = issue.message.replace(/^Invalid (input|option): /, "");
  return { path, message: `${path || "The value"}: ${message}.` };
}

function isLarge(value: unknown): boolean {
  const nodes = [value];
  for (const node of nodes) {
    if (typeof node === "object" && node !== null) nodes.push(...Object.values(node).slice(0, 500));
    if (nodes.length > 500) return true;
  }
  return false;
}

/** Returns `value` itself, typed, or refuses it with the place of its first faults. */
export function checked<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  root = "data",
  code: ErrorCode = "INVALID_COMMAND",
): z.input<Schema> {
  if (z.validate(schema, value)) return value as z.input<Schema>;
  // Listing every fault of a long list would take seconds and gigabytes.
  const context = { abortEarly: isLarge(value) } as z.core.ParseContext<Issue>;
  const faults = (schema.safeParse(value, context).error?.issues ?? [])
    .slice(0, 4)
    .map((issue) => describe(innermost(issue), root, value));
  return refuse(code, faults.map((fault) => fault.message).join(" "), faults[0]?.path || undefined);
}
