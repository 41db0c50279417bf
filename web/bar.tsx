import type { VNode } from "preact";
import type { Caller } from "../src/http/tokens.js";
import type { Connection } from "./live.js";
import type { Colour } from "./parts.js";
import { listHref } from "./place.js";
import { ASK_HREF } from "./route.js";
import { dismissRefusal, lastRefusal, signOut } from "./session.js";
import { refusalWords } from "./sign-in.js";

const connectionWords: Readonly<Record<Connection, readonly [string, Colour]>> = {
  live: ["Live", "good"],
  behind: ["Updating", "caution"],
  offline: ["Offline", "bad"],
};

/** It stays at the top of the window, so that being offline shows wherever the page is scrolled. */
export function Bar(props: { crumb: string | undefined; connection: Connection; caller: Caller | undefined }): VNode {
  const { crumb, connection, caller } = props;
  const [words, colour] = connectionWords[connection];
  return (
    <header class="masthead">
      <div class="bar">
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" width="24" height="24" />
          <span>Council Ledger</span>
        </a>
        {crumb && (
          <nav aria-label="Breadcrumb">
            <a href={listHref()}>Threads</a>
            <code>{crumb}</code>
          </nav>
        )}
        <span class={`live ${colour}`}>{words}</span>
        {caller?.role === "principal" && (
          <a class="new" href={ASK_HREF}>
            Ask
          </a>
        )}
        {caller && (
          <span class="caller">{caller.name === caller.role ? caller.role : `${caller.name} · ${caller.role}`}</span>
        )}
        <button type="button" class="quiet" title="Signs out every tab" onClick={signOut}>
          Sign out
        </button>
      </div>
      {connection === "offline" && (
        <p class="banner bad" role="status">
          The server does not answer, so this page may be out of date. Trying again…
        </p>
      )}
      {lastRefusal() === "stale-link" && (
        <p class="banner caution" role="status">
          {refusalWords["stale-link"]} You are still signed in.{" "}
          <button type="button" class="quiet" onClick={dismissRefusal}>
            Dismiss
          </button>
        </p>
      )}
    </header>
  );
}
