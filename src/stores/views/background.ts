import { callsTo } from "../thread-calls.js";
import type { Views } from "./views.js";

type SlowMethod = "advance" | "compact" | "scrub";

/** The views' slow methods, on a thread of their own. */
export interface Background extends Pick<Views, SlowMethod> {
  close(): Promise<void>;
}

export function inBackground(filePrefix: string): Background {
  const { call, close } = callsTo<SlowMethod>("stores/views/background-thread.js", filePrefix);
  return {
    advance: (...step) => call("advance", ...step),
    compact: () => call("compact"),
    scrub: (wait) => call("scrub", wait),
    close,
  };
}
