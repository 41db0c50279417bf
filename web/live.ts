import { useEffect, useState } from "preact/hooks";
import { request } from "./api.js";

const CALM_MS = 400;
const RETRY_MS = 1500;

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

export interface Live {
  /** Grows whenever the log may have changed. */
  readonly version: number;
  readonly connected: boolean | undefined;
  refresh(): void;
}

/** A browser has only six connections to a host, so hidden tabs give theirs up. */
function useVisible(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = (): void => setVisible(!document.hidden);
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  return visible;
}

/**
 * Follows the log, or one thread of it. The stream only says when to read again. Its opening counts too, which
 * covers all that happened while it was closed. `EventSource` is of no use here, as it cannot send a token.
 */
export function useLive(threadId: string | undefined): Live {
  const [version, setVersion] = useState(0);
  const [connected, setConnected] = useState<boolean | undefined>(undefined);
  const visible = useVisible();

  useEffect(() => {
    if (!visible) return;
    const ending = new AbortController();
    const { signal } = ending;
    const follow = async (): Promise<void> => {
      const { body } = await request(threadId ? `events?thread=${encodeURIComponent(threadId)}` : "events", { signal });
      const reader = (body as ReadableStream).getReader();
      setConnected(true);
      while (!(await reader.read()).done) {
        setVersion((last) => last + 1);
        await pause(CALM_MS);
      }
    };
    void (async () => {
      while (!signal.aborted) {
        await follow().catch(() => {});
        if (!signal.aborted) setConnected(false);
        await pause(RETRY_MS);
      }
    })();
    return () => ending.abort();
  }, [threadId, visible]);

  return { version, connected, refresh: () => setVersion((last) => last + 1) };
}
