import type { VNode } from "preact";
import { send } from "../api.js";
import { refresh } from "../live.js";
import { useAttempt } from "../loading.js";
import { Alert } from "../parts.js";

export function Stop({ threadId }: { threadId: string }): VNode {
  const { busy, error, run } = useAttempt();
  const stop = (): Promise<unknown> =>
    send({ type: "skip", threadId, id: "stop", data: { scope: "council", reason: "interrupted" } }).finally(refresh);
  return (
    <>
      <button
        type="button"
        class="more"
        title="Ends the council. What is recorded stays."
        disabled={busy}
        onClick={() => run(stop)}
      >
        Stop
      </button>
      <Alert message={error} />
    </>
  );
}
