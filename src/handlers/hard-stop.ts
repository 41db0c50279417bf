import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const hardStopFile = (): string => process.env.COUNCIL_HARD_STOP || join(homedir(), ".claude", "HARD_STOP");

/** The kill switch: while its file exists, no task is handed out and no model is called. */
export const isHardStopped = (): boolean => existsSync(hardStopFile());
