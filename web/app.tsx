import { render, type VNode } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { messageOf } from "../src/domain/errors.js";
import type { Caller } from "../src/http/tokens.js";
import { ThreadList } from "./list/thread-list.js";
import { useLive } from "./live.js";
import { useGet } from "./loading.js";
import { Alert } from "./parts.js";
import { hrefOf, useRoute } from "./route.js";
import { currentToken, signOut, startSession } from "./session.js";
import { SignIn } from "./sign-in.js";
import { ThreadPage } from "./thread/thread-page.js";

function Viewer(): VNode {
  const [route, change] = useRoute();
  const { threadId, query } = route;
  const live = useLive(threadId);
  const { value: caller } = useGet<Caller>("me", live.connected);
  const [fault, recover] = useErrorBoundary();
  const listHref = useRef("#/");
  if (!threadId) listHref.current = hrefOf(route);
  useEffect(() => {
    recover();
    scrollTo(0, 0);
  }, [threadId]);

  return (
    <>
      <header class="bar">
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" width="24" height="24" />
          <span>Council Ledger</span>
        </a>
        {threadId && (
          <nav aria-label="Breadcrumb">
            <a href={listHref.current}>Threads</a>
            <code>{threadId}</code>
          </nav>
        )}
        <span class={`live ${live.connected ? "good" : "caution"}`} role="status">
          {live.connected ? "Live" : live.connected === false ? "Reconnecting" : "Connecting"}
        </span>
        {caller && (
          <span class="caller">{caller.name === caller.role ? caller.role : `${caller.name} · ${caller.role}`}</span>
        )}
        <button type="button" class="quiet" onClick={signOut}>
          Sign out
        </button>
      </header>
      <main>
        {fault ? (
          <Alert message={`This page cannot be shown: ${messageOf(fault)}`} />
        ) : threadId ? (
          <ThreadPage key={threadId} threadId={threadId} query={query} change={change} live={live} caller={caller} />
        ) : (
          <ThreadList query={query} change={change} version={live.version} />
        )}
      </main>
    </>
  );
}

function show(): void {
  const token = currentToken();
  render(token ? <Viewer key={token} /> : <SignIn />, document.getElementById("app") as HTMLElement);
}

startSession(show);
show();
