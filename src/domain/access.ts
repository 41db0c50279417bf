import type { Command } from "./command.js";
import { refuse } from "./errors.js";
import { DEFAULT_PROTOCOL, protocols } from "./protocols.js";
import type { Settings } from "./settings.js";
import type { Role } from "./vocabulary.js";

/** A planner cannot clear its own decision, erase its trail or lower the bar that it is held to. */
export function checkAccess({ type, data }: Command, role: Role, settings: Settings): void {
  if (role === "principal") return;
  if (role === "auditor") refuse("FORBIDDEN", "An auditor may only read. Send commands as a planner or a principal.");
  if (type === "rule" || type === "erase") {
    refuse("FORBIDDEN", `Only a principal may ${type}. Ask a person to run council ${type}.`, "type");
  }
  const path = type === "convene" && protocols.get(data.protocol ?? DEFAULT_PROTOCOL)?.loosens?.(data, settings);
  if (path) refuse("FORBIDDEN", `${path} is looser than the configured policy. A planner may only tighten it.`, path);
}
