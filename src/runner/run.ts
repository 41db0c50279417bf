import type { Sender } from "../domain/command.js";
import type { Problem } from "../domain/errors.js";
import type { Tokens } from "../domain/facts.js";
import type { Tasks } from "../domain/task.js";
import type { Data, HaltReason } from "../domain/vocabulary.js";
import type { ConsultationRecord } from "../projections/record-schema.js";
import type { CostLimit } from "./cost-limit.js";

/** The chair's name where the caller takes the chair's turns itself. */
export const CALLER = "me";

/** A `convene` command without its `type`. */
export interface Convening {
  readonly threadId?: string | null | undefined;
  readonly id?: string | null | undefined;
  readonly runId?: string | null | undefined;
  readonly causedBy?: string | null | undefined;
  readonly data: Data;
}

export type SeatState = "queued" | "asking" | "retrying" | "answered" | "skipped" | "failed" | "stopped";

/** A report's `message` is one line for people, which may quote untrusted text. For `text` it is empty. */
export type Progress = { readonly threadId: string; readonly message: string } & (
  | { readonly kind: "waiting" | "started" }
  | { readonly kind: "round"; readonly lines: readonly string[] }
  | {
      /** The next piece of an answer in plain text. It is not recorded yet, and may never be. */
      readonly kind: "text";
      readonly actor: string;
      readonly task: string;
      readonly step: string;
      readonly text: string;
      /** A retry starts over, so drop what came before. */
      readonly reset?: true;
    }
  | {
      readonly kind: "seat";
      readonly actor: string;
      readonly task: string;
      readonly step: string;
      readonly state: SeatState;
      readonly detail?: string | undefined;
      /** What the turn cost, once it is over. */
      readonly tokens?: Tokens | undefined;
    }
);

export interface RunOptions {
  /** Who the turns are recorded as coming from. Only `via`, `role` and `by` apply to them. */
  readonly sender: Sender;
  /** Ends the calls under way, and leaves the thread open. */
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
  /** A model's name, or `CALLER`. It defaults to the brief's `chair`, and then to the configuration's. */
  readonly chair?: string | undefined;
  /** In US dollars. No call starts whose estimate would take this run past it. */
  readonly maxCost?: number | CostLimit | undefined;
  /** Asked before each call. Once the planner's daily cap is passed it says so, and the run stops. */
  readonly capPassed?: (() => Promise<string | undefined>) | undefined;
}

export interface RunResult {
  /**
   * `closed`: the council is over. With any other the thread is open: `chair`, the caller owes the chair's turn;
   * `hard-stop`, the kill switch is on; `aborted`, the signal fired; `failed`, the chair gave no usable reply;
   * `max-cost`, the next call would have passed the limit; `daily-cap`, the planner has spent its day's allowance.
   */
  readonly ending: "closed" | "chair" | "hard-stop" | "aborted" | "failed" | "max-cost" | "daily-cap";
  readonly record: ConsultationRecord;
  /** What is owed now. */
  readonly next: Tasks;
  /** Why it stopped short, unless it ended as `closed` or `chair`. */
  readonly problem?: Problem | undefined;
}

/** What the log says of each ending that stops short. */
export const haltReasonOf: Readonly<Partial<Record<RunResult["ending"], HaltReason>>> = {
  "hard-stop": "hard-stop",
  aborted: "interrupted",
  failed: "chair-failed",
  "max-cost": "max-cost",
  "daily-cap": "daily-cap",
};
