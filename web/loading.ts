import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../src/domain/errors.js";
import { get, statusOf } from "./api.js";
import { type Connection, loaders } from "./live.js";

export const ConnectionContext = createContext<Connection>("behind");

export interface Loaded<Value> {
  /** The last value stays while the next one loads, so that the page does not flicker. */
  readonly value?: Value | undefined;
  readonly error?: string | undefined;
  /** Whether the value or the error belongs to an earlier key. */
  readonly stale: boolean;
}

/** Failures that say nothing of the request, and may pass by themselves. */
const isOutage = (error: unknown): boolean => [0, 502, 503, 504].includes(statusOf(error) as number);

/** Loads when `key` changes, and again whenever the log does. */
export function useLoaded<Value>(
  key: string | undefined,
  load: (signal: AbortSignal) => Promise<Value>,
): Loaded<Value> {
  const [state, setState] = useState<{ key?: string; value?: Value; error?: string | undefined }>({});
  const latest = useRef(load);
  latest.current = load;

  useEffect(() => {
    if (key === undefined) return setState({});
    const ending = new AbortController();
    let [started, shown] = [0, 0];
    const read = async (): Promise<boolean> => {
      const attempt = ++started;
      const show: typeof setState = (next) => {
        if (ending.signal.aborted || attempt < shown) return;
        shown = attempt;
        setState(next);
      };
      try {
        show({ key, value: await latest.current(ending.signal) });
        return true;
      } catch (error) {
        // In an outage the page keeps what it has, and the bar says that it is not current.
        const kept = (last: typeof state): boolean => isOutage(error) && last.key === key && "value" in last;
        show((last) => (kept(last) ? last : { key, error: messageOf(error) }));
        return ending.signal.aborted || !isOutage(error);
      }
    };
    loaders.add(read);
    void read();
    return () => {
      loaders.delete(read);
      ending.abort();
    };
  }, [key]);

  return { value: state.value, error: state.error, stale: state.key !== key };
}

export const useGet = <Body>(path: string | undefined): Loaded<Body> =>
  useLoaded(path, (signal) => get<Body>(path as string, signal));

export interface Attempt {
  readonly busy: boolean;
  readonly error: string | undefined;
  /** Resolves to whether the work succeeded. */
  run(work: () => Promise<unknown>): Promise<boolean>;
}

/** Something that the reader set off. A refusal stays until the next try, and an outage until it is over. */
export function useAttempt(): Attempt {
  const [state, setState] = useState<{ busy: boolean; failure?: unknown }>({ busy: false });
  const connection = useContext(ConnectionContext);
  useEffect(() => {
    if (connection === "live" && isOutage(state.failure)) setState({ busy: false });
  }, [connection]);
  return {
    busy: state.busy,
    error: state.failure === undefined ? undefined : messageOf(state.failure),
    async run(work) {
      setState({ busy: true });
      try {
        await work();
        setState({ busy: false });
        return true;
      } catch (failure) {
        setState({ busy: false, failure });
        return false;
      }
    },
  };
}
