// Writes schemas/ from the built zod schemas. With --check it writes nothing, and fails if a file is stale.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { replySchema } from "../dist/domain/command.js";
import { commandSchema, eventSchema } from "../dist/domain/event-schema.js";
import { tasksSchema } from "../dist/domain/task.js";
import { recordSchema } from "../dist/projections/record-schema.js";
import { configSchema } from "../dist/runner/config.js";

const published = {
  command: commandSchema,
  reply: replySchema,
  event: eventSchema,
  tasks: tasksSchema,
  record: recordSchema,
  config: configSchema,
};

const folder = new URL("../schemas/", import.meta.url);
for (const [name, schema] of Object.entries(published)) {
  const file = new URL(`${name}.json`, folder);
  const text = `${JSON.stringify({ title: `council-ledger ${name}`, ...z.toJSONSchema(schema, { io: "input" }) }, null, 2)}\n`;
  if (!process.argv.includes("--check")) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, text);
  } else if (!existsSync(file) || readFileSync(file, "utf8").replaceAll("\r\n", "\n") !== text) {
    console.error(`schemas/${name}.json is stale. Run npm run schemas.`);
    process.exitCode = 1;
  }
}
