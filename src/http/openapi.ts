import { createRequire } from "node:module";
import { z } from "zod";
import { type Shape, shapes } from "./shapes.js";

export interface Operation {
  readonly method: "get" | "post";
  readonly path: string;
  readonly name: string;
  readonly summary: string;
  readonly query: z.ZodObject;
  readonly takes?: Shape;
  readonly gives: Shape | "text/event-stream" | "text/plain";
}

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

const TEXT = { type: "string" };
const uriOf = (name: string): string => `#/components/schemas/${name}`;
const contentOf = (shape: Shape): object => ({ "application/json": { schema: { $ref: uriOf(shape) } } });

function parametersOf({ path, query }: Operation): object[] {
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({ name, in: "path", required: true, schema: TEXT }));
  const inQuery = Object.entries(z.toJSONSchema(query).properties ?? {}).map(([name, schema]) => ({
    name,
    in: "query",
    description: typeof schema === "object" ? schema.description : undefined,
    schema,
  }));
  return [...inPath, ...inQuery];
}

function describe(operation: Operation): object {
  const { name, summary, takes, gives } = operation;
  const content =
    gives === "text/event-stream" || gives === "text/plain" ? { [gives]: { schema: TEXT } } : contentOf(gives);
  return {
    operationId: name,
    summary,
    parameters: parametersOf(operation),
    requestBody: takes && { required: true, content: contentOf(takes) },
    responses: {
      200: { description: "Done.", content },
      401: { description: "The token is missing or wrong.", content: contentOf("Failure") },
      default: { description: "Refused. error.code says why.", content: takes ? content : contentOf("Failure") },
    },
  };
}

function componentSchemas(): object {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(shapes)) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, { io: "input", uri: uriOf });
  return Object.fromEntries(Object.entries(schemas).map(([name, { $id, $schema, ...schema }]) => [name, schema]));
}

const probe = (operationId: string, summary: string): object => ({
  get: {
    operationId,
    summary,
    security: [],
    responses: {
      200: { description: "Yes.", content: contentOf("Health") },
      503: { description: "No.", content: contentOf("Health") },
    },
  },
});

export function openApiDocument(operations: readonly Operation[]): object {
  const paths = operations.map((operation) => [
    operation.path.replace(/:(\w+)/g, "{$1}"),
    { [operation.method]: describe(operation) },
  ]);
  return {
    openapi: "3.1.0",
    info: { title: "council-ledger", version },
    security: [{ bearer: [] }],
    paths: {
      ...Object.fromEntries(paths),
      "/healthz": probe("getHealth", "Whether the store answers."),
      "/readyz": probe("getReadiness", "Whether this server should be sent requests."),
    },
    components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } }, schemas: componentSchemas() },
  };
}
