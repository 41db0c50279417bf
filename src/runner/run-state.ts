import { z } from "zod";
import type { HaltData } from "../domain/command.js";
import type { LedgerEvent } from "../domain/facts.js";
import { type HaltReason, haltReasons } from "../domain/vocabulary.js";
import { hardStopFile, isHardStopped } from "../handlers/hard-stop.js";
import { haltWords } from "../projections/wording.js";
import type { EventStore } from "../stores/store.js";
import { leaseState } from "./lease.js";

export const runStateSchema = z.object({
  state: z.enum(["running", "interrupted", "idle"]).describe("interrupted: the process that ran it died."),
  stopped: z
    .object({ reason: z.enum([...haltReasons, "killed"]), why: z.string(), remedy: z.string() })
    .nullable()
    .describe("Why an open thread's run has stopped, and how to go on."),
});

export type RunState = z.infer<typeof runStateSchema>;
type StopReason = HaltReason | "killed";

/** How to go on. `flags` are what `council resume` needs to reach the same store and configuration. */
export function remedyFor(reason: StopReason, threadId: string, flags: string): string {
  const advice: Partial<Record<StopReason, string>> = {
    "chair-failed": " (--chair names another)",
    "hard-stop": isHardStopped() ? `, remove ${hardStopFile()}, then` : "",
    "max-cost": " (--max-cost sets a new limit)",
    "daily-cap": " before the cap resets, raise dailyUsd in the configuration, or use your own keys",
  };
  return `To go on${advice[reason] ?? ""}: council resume ${threadId}${flags}`;
}

export const stopInWords = (reason: StopReason, detail: string | null | undefined): string =>
  `The run stopped because ${reason === "killed" ? "its process died" : haltWords[reason]}${detail ? ` (${detail})` : ""}.`;

/** Whether a thread is being run, and if its run has stopped, why. A halt is in the log; a kill shows in the lease. */
export async function runState(store: EventStore, events: readonly LedgerEvent[], flags = ""): Promise<RunState> {
  const last = events.at(-1);
  if (last?.facts.status !== "open") return { state: "idle", stopped: null };
  const state = await leaseState(store, last.threadId);
  const halt = last.kind === "council_halted" ? (last.data as HaltData) : undefined;
  const reason = state === "interrupted" ? "killed" : halt?.reason;
  if (state === "running" || !reason) return { state, stopped: null };
  const why = stopInWords(reason, reason === "killed" ? undefined : halt?.detail);
  const byServer = events[0]?.facts.run ? "A server that runs councils will take it up again. " : "";
  return { state, stopped: { reason, why, remedy: byServer + remedyFor(reason, last.threadId, flags) } };
}
