import { useEffect, useState } from "preact/hooks";
import { get } from "./api.js";

const POLL_MS = 1000;
const TIMEOUT_MS = 3000;
/** An edit behind the engine's back does not move the log's head, so the page is also read again on a timer. */
const RECHECK_MS = 15_000;

/** `live` means that the server has just answered, and that the page has read all that it had to say. */
export type Connection = "behind" | "live" | "offline";

/** Each reads its part of the page again, and resolves to whether the server could answer. */
export const loaders = new Set<() => Promise<boolean>>();

export const refresh = async (): Promise<boolean> =>
  (await Promise.all([...loaders].map((read) => read()))).every(Boolean);

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** It polls, since a stream in each window would use up the browser's six connections to a host. */
async function watch(path: string, signal: AbortSignal, report: (connection: Connection) => void): Promise<void> {
  let read: { head: string | null; at: number; done: boolean } | undefined;
  for (; !signal.aborted; await pause(POLL_MS)) {
    const answer = await get<{ head: string | null }>(path, AbortSignal.timeout(TIMEOUT_MS)).catch(() => undefined);
    if (signal.aborted) return;
    if (!answer) {
      read = undefined;
      report("offline");
      continue;
    }
    if (!read?.done) report("behind");
    if (read && (!read.done || (read.head === answer.head && Date.now() - read.at < RECHECK_MS))) continue;
    const current = { head: answer.head, at: Date.now(), done: false };
    read = current;
    void refresh().then((answered) => {
      if (read !== current || signal.aborted) return;
      read = answered ? { ...current, done: true } : undefined;
      report(answered ? "live" : "behind");
    });
  }
}

function useVisible(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = (): void => setVisible(!document.hidden);
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  return visible;
}

/** Keeps the page current with the log, or with one thread of it. */
export function useConnection(threadId: string | undefined): Connection {
  const [connection, setConnection] = useState<Connection>("behind");
  const visible = useVisible();
  useEffect(() => {
    if (!visible) return setConnection("behind");
    const ending = new AbortController();
    void watch(threadId ? `head?thread=${encodeURIComponent(threadId)}` : "head", ending.signal, setConnection);
    return () => ending.abort();
  }, [threadId, visible]);
  return connection;
}
