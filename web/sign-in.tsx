import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { isRefused, request } from "./api.js";
import { useAttempt } from "./loading.js";
import { Alert } from "./parts.js";
import { lastRefusal, type Refusal, signIn } from "./session.js";

export const refusalWords: Readonly<Record<Refusal, string>> = {
  expired:
    "The server no longer knows your token, as happens when it restarts. Open its new link, or paste a token. This page and what you typed are kept.",
  "stale-link": "That sign-in link is out of date: this server does not know its token.",
};

export function SignIn(): VNode {
  const { error, run } = useAttempt();
  const refusal = lastRefusal();
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    document.title = "Sign in · Council Ledger";
    field.current?.focus();
  }, []);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    // People paste the whole link, too.
    const token = (field.current?.value ?? "").trim().replace(/^http.*#token=/, "");
    await run(async () => {
      if (await isRefused(token)) throw new Error("This server does not know that token.");
      await request("me", {}, token);
      signIn(token);
    });
  }

  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <img src="icon.svg" alt="" width="40" height="40" />
        <h1>Council Ledger</h1>
        <p class="muted">What was decided, who disagreed, and why.</p>
        <label>
          Token
          <input ref={field} type="password" autocomplete="current-password" required />
        </label>
        <Alert message={error ?? (refusal && refusalWords[refusal])} />
        <button type="submit" class="primary">
          Sign in
        </button>
        <p class="muted small">
          Open the link that <code>council serve</code> printed, or paste the token that you were given. A printed link
          lasts until that server stops.
        </p>
      </form>
    </main>
  );
}
