import { readFile, rm } from "node:fs/promises";
import { replaceFile } from "../replace-file.js";
import type { RollbackGuard } from "../storage.js";

export const guardInFile = (path: string): RollbackGuard => ({
  name: path,
  read: () => readFile(path, "utf8").catch(() => undefined),
  // On a failure the checkpoint is still in the store. Only this second guard is missing, until the next one.
  write: (value) => replaceFile(path, value).catch(() => {}),
  clear: () => rm(path, { force: true }),
});

/** A ledger in memory has no older copy to be swapped for. */
export const noGuard: RollbackGuard = {
  name: "nothing",
  read: async () => undefined,
  write: async () => {},
  clear: async () => {},
};
