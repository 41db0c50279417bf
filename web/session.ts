// The token lives as long as its tabs do. It is never in a cookie, which a foreign page could make the browser send.

const KEY = "council-token";
const tabs = new BroadcastChannel(KEY);
let onChange = (): void => {};

export const currentToken = (): string | null => sessionStorage.getItem(KEY);

function keep(token: string | null): void {
  if (token === null) sessionStorage.removeItem(KEY);
  else sessionStorage.setItem(KEY, token);
  onChange();
}

export const signIn = (token: string): void => keep(token);
export const forgetToken = (): void => keep(null);

export function signOut(): void {
  tabs.postMessage({ signedOut: currentToken() });
  forgetToken();
}

/** Takes the token of a sign-in link, and takes it out of the address bar. */
function followLink(): void {
  const token = /^#token=(.+)$/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(null, "", "#/");
  signIn(token);
}

export function startSession(changed: () => void): void {
  onChange = changed;
  addEventListener("hashchange", followLink);
  followLink();
  // A thread that is opened in a new tab borrows the sign-in of the others.
  tabs.onmessage = ({ data }: MessageEvent<{ wanted?: true; token?: string; signedOut?: string }>) => {
    const token = currentToken();
    if (data.wanted && token) tabs.postMessage({ token });
    if (data.token && !token) keep(data.token);
    if (data.signedOut === token) forgetToken();
  };
  if (!currentToken()) tabs.postMessage({ wanted: true });
}
