import type { Envelope, Reply } from "../src/domain/command.js";
import { currentToken, expire } from "./session.js";

const SEND_TIMEOUT_MS = 20_000;
const TOKEN_TIMEOUT_MS = 5000;

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 where no answer came. */
    readonly status: number,
  ) {
    super(message);
  }
}

export const statusOf = (error: unknown): number | undefined => (error instanceof ApiError ? error.status : undefined);

function unanswered(): never {
  throw new ApiError("The server does not answer. Check that council serve is running.", 0);
}

/** Paths are relative, so that the viewer also works under a proxy's prefix. */
export async function request(path: string, init: RequestInit = {}, token = currentToken()): Promise<Response> {
  const headers = { authorization: `Bearer ${token}`, ...init.headers };
  const response = await fetch(`v1/${path}`, { ...init, headers }).catch(unanswered);
  if (response.ok) return response;
  if (response.status === 401 && token && token === currentToken()) expire();
  const body = await response.json().catch(() => undefined);
  throw new ApiError(body?.error?.message ?? `The server answered with status ${response.status}.`, response.status);
}

export const get = async <Body>(path: string, signal: AbortSignal): Promise<Body> =>
  (await request(path, { signal })).json().catch(unanswered);

export async function send(command: Envelope): Promise<Reply> {
  const headers = { "content-type": "application/json" };
  const signal = AbortSignal.timeout(SEND_TIMEOUT_MS);
  const response = await request("commands", { method: "POST", headers, body: JSON.stringify(command), signal });
  return response.json().catch(unanswered);
}

/** A server that does not answer has refused nothing. */
export const isRefused = async (token: string): Promise<boolean> =>
  !/^[!-~]+$/.test(token) ||
  request("me", { signal: AbortSignal.timeout(TOKEN_TIMEOUT_MS) }, token).then(
    () => false,
    (error) => statusOf(error) === 401,
  );

export const threadPath = (threadId: string): string => `threads/${encodeURIComponent(threadId)}`;
