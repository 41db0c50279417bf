import type { Envelope, Reply } from "../src/domain/command.js";
import { currentToken, forgetToken } from "./session.js";

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Paths are relative, so that the viewer also works under a proxy's prefix. */
export async function request(path: string, init: RequestInit = {}, token = currentToken()): Promise<Response> {
  const headers = { authorization: `Bearer ${token}`, ...init.headers };
  const response = await fetch(`v1/${path}`, { ...init, headers }).catch(() => {
    throw new ApiError("The server does not answer. Check that council serve is running.", 0);
  });
  if (response.ok) return response;
  if (response.status === 401 && token === currentToken()) forgetToken();
  const body = await response.json().catch(() => undefined);
  throw new ApiError(body?.error?.message ?? `The server answered with status ${response.status}.`, response.status);
}

export const get = async <Body>(path: string, signal: AbortSignal): Promise<Body> =>
  (await request(path, { signal })).json();

export async function send(command: Envelope): Promise<Reply> {
  const headers = { "content-type": "application/json" };
  return (await request("commands", { method: "POST", headers, body: JSON.stringify(command) })).json();
}

export const threadPath = (threadId: string): string => `threads/${encodeURIComponent(threadId)}`;
