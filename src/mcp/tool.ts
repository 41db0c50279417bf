import type { ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { JsonSchema } from "../domain/asked.js";
import { checked } from "../domain/check.js";
import type { Sender } from "../domain/command.js";
import { listed, quoted, refuse } from "../domain/errors.js";
import type { Engine } from "../handlers/commands/engine.js";
import type { Presence } from "../stores/store.js";
import type { Runs } from "./runs.js";

/** An agent proposes. It does not clear its own decision or erase its trail. */
export const asPlanner: Sender = { via: "mcp", role: "planner" };

export interface Call {
  /** Opens the ledger on first use, so that merely starting the server in a folder leaves no file there. */
  engine(presence: Presence): Promise<Engine>;
  readonly runs: Runs;
  /** Fires when the client cancels this call, but not when it goes away. */
  readonly cancelled: AbortSignal;
  report(message: string): void;
}

export interface Tool {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly input: z.ZodObject;
  readonly annotations: ToolAnnotations;
  /** A result with `ok: false` is a tool error, and so is whatever is thrown. */
  answer(input: Record<string, unknown>, call: Call): Promise<object>;
}

export const readsOnly: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };

/** Models often give null for an argument that they mean to leave out. */
export function argumentsOf<Input extends z.ZodObject>(input: Input, given: Record<string, unknown>): z.input<Input> {
  const present = Object.entries(given).filter(([, value]) => value !== null);
  const { shape } = input;
  const unknown = present.find(([name]) => !Object.hasOwn(shape, name))?.[0];
  if (unknown !== undefined) {
    refuse("INVALID_INPUT", `There is no argument ${quoted(unknown)}. This tool takes ${listed(Object.keys(shape))}.`);
  }
  return checked(input, Object.fromEntries(present), "", "INVALID_INPUT");
}

/** A tool's input as JSON Schema, without the unions with null that some agents' providers refuse. */
export function inputSchemaOf(input: z.ZodObject): { type: "object" } {
  const plain = (_key: string, value: JsonSchema | null): unknown => {
    const [first, second] = value?.anyOf ?? [];
    if (second?.type === "null") return { ...value, anyOf: undefined, ...first };
    if (Array.isArray(value?.type)) return { ...value, type: value.type[0] };
    return value === (Number.MAX_SAFE_INTEGER as unknown) ? undefined : value;
  };
  const { $schema, ...schema } = z.toJSONSchema(input, { io: "input" });
  return JSON.parse(JSON.stringify(schema, plain));
}
