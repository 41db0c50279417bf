import type { DecimalMark } from "./numbers.js";

export const importFormats = ["table", "llm-council", "provenance"] as const;

export interface ImportOptions {
  readonly format: (typeof importFormats)[number];
  /** Put before every thread's id. */
  readonly prefix?: string | undefined;
  /** Reads and decides everything, and writes nothing. */
  readonly dryRun?: boolean | undefined;
  /** Tables: the columns to keep as tags. */
  readonly tags?: readonly string[] | undefined;
  /** Tables: the column that a field is in, such as `{ answer: "prediction" }`. */
  readonly map?: Readonly<Record<string, string>> | undefined;
  /** Tables: every thread's possible answers. */
  readonly options?: readonly string[] | undefined;
  /** Tables: what stands for an empty cell, such as `NA`. */
  readonly missing?: readonly string[] | undefined;
  /** Tables: 100 where confidences are percentages with no sign. */
  readonly confidenceScale?: 1 | 100 | undefined;
  /** Tables: the decimal mark, where the file does not show it. */
  readonly decimal?: DecimalMark | undefined;
}
