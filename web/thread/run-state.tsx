import type { VNode } from "preact";
import type { ThreadView } from "../../src/http/thread-view.js";
import { Plain } from "../text/plain.js";

/** An open thread looks the same whether its models are thinking or its runner has died. This tells which. */
export function RunState({ run: { state, stopped } }: Pick<ThreadView, "run">): VNode | null {
  if (state === "running") return <span class="muted">A runner is calling the models now.</span>;
  return (
    stopped && (
      <div class="notice caution stack" role="status">
        <Plain text={stopped.why} />
        <p>{stopped.remedy}</p>
      </div>
    )
  );
}
