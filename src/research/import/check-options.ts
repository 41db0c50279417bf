import { z } from "zod";
import { checked } from "../../domain/check.js";
import { refuse } from "../../domain/errors.js";
import { words } from "../../domain/fields.js";
import { caseless } from "../../domain/normalized.js";
import { type ImportOptions, importFormats } from "./options.js";
import { columnsFor } from "./table-columns.js";

const forTables = {
  tags: z.array(words).optional(),
  map: z.record(words, words).optional(),
  options: z.array(words).min(1).optional(),
  missing: z.array(z.string()).optional(),
  confidenceScale: z.literal([1, 100]).optional(),
  decimal: z.enum(["point", "comma"]).optional(),
};

const optionsSchema = z.strictObject({
  format: z.enum(importFormats),
  prefix: z
    .string()
    .regex(/^([A-Za-z0-9][\w.-]{0,63})?$/, "must be up to 64 letters, digits or . _ -, starting with a letter or digit")
    .optional(),
  dryRun: z.boolean().optional(),
  ...forTables,
});

export function checkOptions(files: readonly string[], options: ImportOptions): void {
  checked(z.array(words).min(1), files, "files", "INVALID_USAGE");
  checked(optionsSchema, options, "", "INVALID_USAGE");
  const misplaced = Object.keys(forTables).find((name) => options[name as keyof typeof forTables] !== undefined);
  if (misplaced && options.format !== "table") refuse("INVALID_USAGE", `Only a table takes ${misplaced}.`, misplaced);
  const answers = options.options ?? [];
  if (new Set(answers.map(caseless)).size < answers.length)
    refuse("INVALID_USAGE", "Two options are the same but for case or outer spaces. Remove one.", "options");
  columnsFor(options);
}
