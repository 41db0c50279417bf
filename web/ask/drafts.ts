import { createParser } from "eventsource-parser";
import { useEffect, useState } from "preact/hooks";
import type { SeatState } from "../../src/runner/run.js";
import { request } from "../api.js";
import { pause, refresh } from "../live.js";

const GLANCE_MS = 250;
const RETRY_MS = 750;

/** What a runner says of a turn under way. None of it is in the ledger. */
export interface Draft {
  readonly task: string;
  readonly text: string;
  readonly state?: SeatState;
  readonly detail?: string | undefined;
}

/** By actor. */
type Drafts = ReadonlyMap<string, Draft>;

const none: Drafts = new Map();

/** Every stream begins with all the text so far. */
async function listen(threadId: string, signal: AbortSignal, show: (drafts: Drafts) => void): Promise<void> {
  const drafts = new Map<string, Draft>();
  let stored = false;
  const parser = createParser({
    onEvent({ event, data }) {
      stored ||= event === undefined;
      if (event !== "draft" && event !== "seat") return;
      const { actor, task, text, from, state, detail } = JSON.parse(data);
      const earlier = drafts.get(actor);
      const draft = earlier && earlier.task === task ? earlier : { task, text: "" };
      drafts.set(
        actor,
        event === "seat" ? { ...draft, state, detail } : { ...draft, text: draft.text.slice(0, from) + text },
      );
    },
  });
  const { body } = await request(`events?thread=${encodeURIComponent(threadId)}&drafts=true`, { signal });
  const reader = (body as NonNullable<typeof body>).pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    parser.feed(chunk.value);
    if (drafts.size > 0) show(new Map(drafts));
    if (stored) void refresh();
    stored = false;
  }
}

/** Only the window in use holds a stream, as the browser has six connections to a host. The others glance. */
export function useDrafts(threadId: string | undefined): Drafts {
  const [drafts, setDrafts] = useState(none);
  useEffect(() => {
    if (threadId === undefined) return;
    let [ended, stream] = [false, new AbortController()];
    const release = (): void => void (document.hasFocus() || stream.abort());
    const timer = setInterval(release, GLANCE_MS);
    void (async () => {
      for (; !ended; await pause(RETRY_MS)) {
        stream = new AbortController();
        if (!document.hidden) await listen(threadId, stream.signal, setDrafts).catch(() => {});
      }
    })();
    return () => {
      ended = true;
      clearInterval(timer);
      stream.abort();
      setDrafts(none);
    };
  }, [threadId]);
  return drafts;
}
