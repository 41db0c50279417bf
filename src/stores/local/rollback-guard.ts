import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { RollbackGuard } from "../storage.js";

export const guardInFile = (path: string): RollbackGuard => ({
  name: path,
  read: () => readFile(path, "utf8").catch(() => undefined),
  async write(value) {
    const draft = `${path}.${randomUUID()}`;
    try {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(draft, value, { mode: 0o600 });
      await rename(draft, path);
    } catch {
      // The checkpoint is in the store. Only this second guard is missing, until the next one.
      await rm(draft, { force: true }).catch(() => {});
    }
  },
  clear: () => rm(path, { force: true }),
});

/** A ledger in memory has no older copy to be swapped for. */
export const noGuard: RollbackGuard = {
  name: "nothing",
  read: async () => undefined,
  write: async () => {},
  clear: async () => {},
};
