import { randomBytes } from "node:crypto";

// Drawn in bulk, because each call to the system's generator costs as much as hashing an event.
let pool = "";
let used = 0;

export function randomHex(bytes: number): string {
  if (used + bytes * 2 > pool.length) {
    pool = randomBytes(8192).toString("hex");
    used = 0;
  }
  used += bytes * 2;
  return pool.slice(used - bytes * 2, used);
}

/** Starts with the time, so that new threads sort in the order in which they began. */
export const newThreadId = (): string => `t-${Date.now().toString(36)}-${randomHex(6)}`;
