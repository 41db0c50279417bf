import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../src/domain/errors.js";
import { ApiError, request } from "./api.js";
import { Alert } from "./parts.js";
import { signIn } from "./session.js";

const UNKNOWN = "This server does not know that token.";

export function SignIn(): VNode {
  const [error, setError] = useState<string | undefined>(undefined);
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    document.title = "Sign in · Council Ledger";
    field.current?.focus();
  }, []);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    // People paste the whole link, too.
    const token = (field.current?.value ?? "").trim().replace(/^http.*#token=/, "");
    if (!/^[!-~]+$/.test(token)) return setError(UNKNOWN);
    try {
      await request("me", {}, token);
      signIn(token);
    } catch (failure) {
      setError(failure instanceof ApiError && failure.status === 401 ? UNKNOWN : messageOf(failure));
    }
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
        <Alert message={error} />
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
