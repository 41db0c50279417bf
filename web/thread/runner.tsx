import type { VNode } from "preact";
import { threadPath } from "../api.js";
import { useGet } from "../loading.js";

/** An open thread looks the same whether its models are thinking or its runner has died. This tells which. */
export function Runner({ threadId, version }: { threadId: string; version: number }): VNode | null {
  const state = useGet<{ state: string }>(`${threadPath(threadId)}/run`, version).value?.state;
  if (state === "running") return <p class="muted">A runner is calling the models now.</p>;
  return state === "interrupted" ? (
    <p class="notice caution">
      Its runner stopped before the end. To go on, run <code>council resume {threadId}</code>
    </p>
  ) : null;
}
