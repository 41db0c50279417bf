import { render, type VNode } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { messageOf } from "../src/domain/errors.js";
import type { Caller } from "../src/http/tokens.js";
import { isRefused } from "./api.js";
import { AskPage } from "./ask/ask-page.js";
import { Bar } from "./bar.js";
import { ThreadList } from "./list/thread-list.js";
import { useConnection } from "./live.js";
import { ConnectionContext, useGet } from "./loading.js";
import { Alert } from "./parts.js";
import { useRoute } from "./route.js";
import { currentToken, startSession } from "./session.js";
import { SignIn } from "./sign-in.js";
import { ThreadPage } from "./thread/thread-page.js";

function Viewer(): VNode {
  const [{ threadId, asking, query }, change] = useRoute();
  const connection = useConnection(threadId);
  const caller = useGet<Caller>("me").value;
  const [fault, recover] = useErrorBoundary();
  useEffect(recover, [threadId, asking]);

  return (
    <ConnectionContext.Provider value={connection}>
      <Bar crumb={asking ? "ask" : threadId} connection={connection} caller={caller} />
      <main>
        {fault ? (
          <Alert message={`This page cannot be shown: ${messageOf(fault)}`} />
        ) : asking ? (
          <AskPage caller={caller} />
        ) : threadId ? (
          <ThreadPage key={threadId} threadId={threadId} query={query} change={change} caller={caller} />
        ) : (
          <ThreadList query={query} change={change} />
        )}
      </main>
    </ConnectionContext.Provider>
  );
}

startSession(isRefused, () => {
  const token = currentToken();
  render(token ? <Viewer key={token} /> : <SignIn />, document.getElementById("app") as HTMLElement);
});
