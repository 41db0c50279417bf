import { forgetAll, recall, remember } from "./tab-storage.js";

// The token lives as long as its tabs do. It is never in a cookie, which a foreign page could make the browser send.
// A sleeping tab hears no message, so a token counts only while the nonce beside it is still in localStorage.

const NONCE = "council:signed-in";
const tabs = new BroadcastChannel(NONCE);

interface Session {
  readonly token: string;
  readonly nonce: string;
}

/** Why this tab was signed out, or why a link did not work. */
export type Refusal = "expired" | "stale-link";

let refusal: Refusal | undefined;
let onChange = (): void => {};

export const lastRefusal = (): Refusal | undefined => refusal;
export const randomId = (): string => `${crypto.getRandomValues(new BigUint64Array(1))[0]?.toString(36)}`;

export function currentToken(): string | undefined {
  const session = recall<Session>("session");
  return session?.nonce === localStorage.getItem(NONCE) ? session.token : undefined;
}

function report(reason?: Refusal): void {
  refusal = reason;
  onChange();
}

export const dismissRefusal = (): void => report();

function dropIfSignedOut(): void {
  const nonce = recall<Session>("session")?.nonce;
  if (nonce === undefined || nonce === localStorage.getItem(NONCE)) return;
  forgetAll();
  report();
}

function share(): void {
  if (currentToken()) tabs.postMessage(recall("session"));
}

export function signIn(token: string): void {
  const nonce = localStorage.getItem(NONCE) ?? randomId();
  localStorage.setItem(NONCE, nonce);
  remember("session", { token, nonce });
  share();
  report();
}

/** Signs out every tab, so that none is left to lend its token to the others. */
export function signOut(): void {
  localStorage.removeItem(NONCE);
  dropIfSignedOut();
}

/** The server no longer knows this tab's token. The address and unsent forms stay for the next sign-in. */
export function expire(): void {
  remember("session", { nonce: recall<Session>("session")?.nonce });
  tabs.postMessage("wanted");
  report("expired");
}

export function startSession(isRefused: (token: string) => Promise<boolean>, changed: () => void): void {
  onChange = changed;

  /** Takes a link's token out of the address bar, and puts back the page that was open. */
  async function followLink(event?: HashChangeEvent): Promise<void> {
    const token = /^#token=(.+)$/.exec(location.hash)?.[1];
    if (token) history.replaceState(null, "", (event && new URL(event.oldURL).hash) || "#/");
    if (token && !(await isRefused(token))) return signIn(token);
    if (!currentToken()) tabs.postMessage("wanted");
    report(token ? "stale-link" : refusal);
  }

  tabs.onmessage = async ({ data }: MessageEvent<Session | "wanted">) => {
    if (data === "wanted") return share();
    if (currentToken() || (await isRefused(data.token)) || currentToken()) return;
    if (data.nonce !== localStorage.getItem(NONCE)) return;
    remember("session", data);
    report(refusal === "stale-link" ? refusal : undefined);
  };
  addEventListener("hashchange", followLink);
  addEventListener("storage", dropIfSignedOut);
  addEventListener("pageshow", dropIfSignedOut);
  dropIfSignedOut();
  void followLink();
}
