import type { Command, Sender } from "./command.js";
import { refuse } from "./errors.js";
import { loosens } from "./policy.js";
import type { Settings } from "./settings.js";
import { type Thread, underRules1 } from "./thread.js";
import type { Role } from "./vocabulary.js";

/** A planner cannot clear its own decision, erase its trail or lower the bar that it is held to. */
export function checkAccess({ type, data }: Command, role: Role, settings: Settings): void {
  if (role === "principal") return;
  if (role === "auditor") refuse("FORBIDDEN", "An auditor may only read. Send commands as a planner or a principal.");
  if (type === "rule" || type === "erase") {
    refuse("FORBIDDEN", `Only a principal may ${type}. Ask a person to run council ${type}.`, "type");
  }
  const path = type === "convene" && loosens(data, settings.policy);
  if (path) refuse("FORBIDDEN", `${path} is looser than the configured policy. A planner may only tighten it.`, path);
}

/** Who may write to a thread that exists. */
export function checkWriter(thread: Thread, { type, threadId, data }: Command, { role, by, runner }: Sender): void {
  if (runner || thread.length === 0 || underRules1(thread)) return;
  if (role === "planner" && by !== undefined && by !== thread.convenedBy) {
    refuse("FORBIDDEN", `${by} did not convene thread ${threadId}, and a planner writes only to its own.`, "threadId");
  }
  const actsForMember = type === "propose" || type === "critique" || (type === "skip" && data.scope !== "council");
  if (actsForMember && thread.brief?.run) {
    refuse(
      "FORBIDDEN",
      "This council was convened with run, so only the runner takes or skips members' turns.",
      "type",
    );
  }
}
