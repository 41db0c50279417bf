import { unescape as percentDecoded } from "node:querystring";
import type { EnvHttpProxyAgent } from "undici";

export const isLoopback = ({ hostname }: URL): boolean =>
  /^(localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(hostname);

const PROXY_VARIABLES = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"];

const agents = new Map<string, EnvHttpProxyAgent>();

/**
 * A fetch that obeys `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, and never proxies loopback. It follows no redirect,
 * which would carry a key and a prompt to an address that nobody configured.
 */
export async function proxiedFetch(url: URL, init: RequestInit): Promise<Response> {
  const proxies = PROXY_VARIABLES.map((name) => process.env[name]);
  if (isLoopback(url) || !proxies.some(Boolean)) return fetch(url, { ...init, redirect: "manual" });
  const undici = await import("undici");
  // curl takes a bare host and port.
  const [httpsProxy, httpProxy] = [proxies[0] || proxies[1], proxies[2] || proxies[3]].map((proxy) =>
    !proxy || proxy.includes("://") ? proxy : `http://${proxy}`,
  );
  const dispatcher = agents.getOrInsertComputed(
    `${httpsProxy} ${httpProxy}`,
    () => new undici.EnvHttpProxyAgent({ httpsProxy, httpProxy }),
  );
  const options = { ...init, headers: [...new Headers(init.headers)], redirect: "manual", dispatcher };
  return (await undici.fetch(url, options as Parameters<typeof undici.fetch>[1])) as unknown as Response;
}

/** Unlike `decodeURIComponent`, it takes a stray percent sign. */
export const loginOf = (url: URL): [user: string, password: string] => [
  percentDecoded(url.username),
  percentDecoded(url.password),
];

export const basicCredentials = (url: URL): string => Buffer.from(loginOf(url).join(":")).toString("base64");

/** A base URL without its login and query. Paths are appended to it as text, and fetch refuses a login. */
export const bareAddress = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/+$/, "");

/** Fetches `target`, which lies under `bareAddress(base)`, with the login and query of `base`. */
export function fetchUnder(base: URL, target: string, init: RequestInit): Promise<Response> {
  const url = new URL(target);
  for (const [name, value] of base.searchParams) url.searchParams.append(name, value);
  const headers = new Headers(init.headers);
  if (base.username || base.password) headers.set("authorization", `Basic ${basicCredentials(base)}`);
  // Local servers drop idle connections between rounds, and a call lost that way would be of unknown cost.
  if (base.protocol === "http:") headers.set("connection", "close");
  return proxiedFetch(url, { ...init, headers });
}
