import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../src/domain/errors.js";
import { get } from "./api.js";

export interface Loaded<Value> {
  /** The last value stays while the next one loads, so that the page does not flicker. */
  readonly value?: Value | undefined;
  readonly error?: string | undefined;
  /** Whether the value or the error belongs to an earlier key. */
  readonly stale: boolean;
}

/** Loads anew when `key` changes, and again when `version` does. A new version lets the load under way finish. */
export function useLoaded<Value>(
  key: string | undefined,
  version: unknown,
  load: (signal: AbortSignal) => Promise<Value>,
): Loaded<Value> {
  const [state, setState] = useState<{ key?: string; value?: Value; error?: string }>({});
  const reload = useRef(() => {});
  const latest = useRef({ load, version });
  latest.current = { load, version };

  useEffect(() => {
    if (key === undefined) return setState({});
    const ending = new AbortController();
    let busy = false;
    let loaded: unknown = ending;
    reload.current = async () => {
      if (busy) return;
      busy = true;
      while (loaded !== latest.current.version && !ending.signal.aborted) {
        loaded = latest.current.version;
        try {
          const value = await latest.current.load(ending.signal);
          if (!ending.signal.aborted) setState({ key, value });
        } catch (error) {
          if (ending.signal.aborted) break;
          setState((last) => ({ ...(last.key === key && last), key, error: messageOf(error) }));
        }
      }
      busy = false;
    };
    return () => ending.abort();
  }, [key]);
  useEffect(() => void reload.current(), [key, version]);

  return { value: state.value, error: state.error, stale: state.key !== key };
}

export const useGet = <Body>(path: string | undefined, version?: unknown): Loaded<Body> =>
  useLoaded(path, version, (signal) => get<Body>(path as string, signal));
