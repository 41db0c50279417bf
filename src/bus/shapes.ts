import type { Reply } from "../domain/command.js";
import type { Task } from "../domain/task.js";
import type { ConsultationRecord } from "../projections/record-schema.js";

/** A task. Its long parts are absent from a reply that is `truncated`. */
export type BusTask = Omit<Task, "packet" | "prompt" | "schema"> & Partial<Pick<Task, "packet" | "prompt" | "schema">>;

export type BusReply = Reply & {
  /** The turns that this command made owed. Empty if it was refused, or left the round as it was. */
  readonly tasks: readonly BusTask[];
  /** The kill switch is on, so the tasks are withheld. */
  readonly hardStop?: true;
  readonly truncated?: true;
};

/** What a record keeps however long it is. */
export const essentials = [
  "threadId",
  "status",
  "clearance",
  "clearedDecision",
  "redeemed",
  "expiresAt",
  "convenedAt",
  "events",
  "head",
] as const;

export type BusRecord =
  | (ConsultationRecord & { readonly truncated?: undefined })
  | (Pick<ConsultationRecord, (typeof essentials)[number]> &
      Partial<ConsultationRecord> & { readonly truncated: true; readonly omitted: readonly string[] });
