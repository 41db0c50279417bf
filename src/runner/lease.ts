import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, LedgerError } from "../domain/errors.js";
import type { EventStore } from "../stores/store.js";

const TERM_MS = 30_000;
const RENEW_MS = 10_000;
const POLL_MS = 200;

interface Holder {
  readonly host: string;
  /** Containers may share a host's name and still not see each other's processes. */
  readonly namespace: string;
  readonly pid: number;
  readonly expires: number;
}

export interface Lease {
  /** The last holder never let go, so it may have had calls under way. */
  readonly afterCrash: boolean;
  release(): Promise<void>;
}

const PID_NAMESPACE = "/proc/self/ns/pid";
const self = {
  host: hostname(),
  namespace: existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : "",
  pid: process.pid,
};

/** Dead, though its parent has yet to collect it. */
const isZombie = (pid: number): boolean =>
  self.namespace !== "" && /\) [ZX] [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

function isLive({ host, namespace, pid, expires }: Holder): boolean {
  if (expires < Date.now()) return false;
  try {
    return host !== self.host || namespace !== self.namespace || (process.kill(pid, 0) && !isZombie(pid));
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}

const registerOf = (threadId: string): string => `lease-${threadId}`;

async function read(store: EventStore, threadId: string): Promise<{ holder?: Holder; revision: number }> {
  const { value = "{}", revision = 0 } = (await store.readRegister(registerOf(threadId))) ?? {};
  return { holder: JSON.parse(value).holder, revision };
}

/** For an open thread: whether a runner is at work on it, one died at it, or neither. */
export async function leaseState(store: EventStore, threadId: string): Promise<"running" | "interrupted" | "idle"> {
  const { holder } = await read(store, threadId);
  return !holder ? "idle" : isLive(holder) ? "running" : "interrupted";
}

async function tryLease(
  store: EventStore,
  threadId: string,
  onLost: (error: unknown) => void,
): Promise<Lease | Holder | undefined> {
  const found = await read(store, threadId);
  if (found.holder && isLive(found.holder)) return found.holder;
  let { revision } = found;
  async function write(holder: Holder | undefined): Promise<boolean> {
    const written = await store.writeRegister(registerOf(threadId), JSON.stringify({ holder }), revision);
    if (written) revision++;
    return written;
  }
  const hold = (): Promise<boolean> => write({ ...self, expires: Date.now() + TERM_MS });
  if (!(await hold())) return undefined;

  let renewing = Promise.resolve();
  async function renew(): Promise<void> {
    if (!(await hold())) throw new LedgerError("RUN_FAILED", `Another runner took over thread ${threadId}.`);
  }
  const timer = setInterval(() => {
    renewing = renewing.then(renew).catch(onLost);
  }, RENEW_MS);
  return {
    afterCrash: found.holder !== undefined,
    async release() {
      clearInterval(timer);
      await renewing;
      // A lease that cannot be given back expires.
      await write(undefined).catch(() => {});
    },
  };
}

/** Takes a thread's lease. If it is held, `onHeld` says whether to wait. Resolves to nothing if it is not taken. */
export async function takeLease(
  store: EventStore,
  threadId: string,
  signal: AbortSignal,
  { onHeld, onLost }: { onHeld: (holder: Holder) => boolean; onLost: (error: unknown) => void },
): Promise<Lease | undefined> {
  let told = false;
  while (!signal.aborted) {
    const result = await tryLease(store, threadId, onLost);
    if (result && "release" in result) return result;
    // Another runner wrote in between.
    if (!result) continue;
    if (!told && !onHeld(result)) return undefined;
    told = true;
    await sleep(POLL_MS);
  }
  return undefined;
}
