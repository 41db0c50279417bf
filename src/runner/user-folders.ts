import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

const PLACES = {
  config: ["XDG_CONFIG_HOME", ".config", "council"],
  data: ["XDG_DATA_HOME", ".local/share", "council"],
  cache: ["XDG_CACHE_HOME", ".cache", "council-ledger"],
} as const;

/** This user's own folder. A relative setting is ignored, since it would point into the working folder. */
export function userFolder(kind: keyof typeof PLACES): string {
  const [variable, usual, name] = PLACES[kind];
  const set = process.env[variable];
  return join(set && isAbsolute(set) ? set : join(homedir(), usual), name);
}
