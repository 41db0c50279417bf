import { hash } from "node:crypto";
import { Webhook as Signer } from "standardwebhooks";
import { refuse } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { proxiedFetch } from "../runner/providers/http.js";
import type { Webhook, WebhookType } from "../runner/service-settings.js";
import { answeredWith, type Destination, type Milestone } from "./milestones.js";

const TIMEOUT_MS = 15_000;
/** The least that the Standard Webhooks specification allows. */
const SECRET_BYTES = 24;

/** Only facts go out. They hold no free text, so an erasure leaves nothing behind at the receiver. */
function payloadOf({ type, event, first: { runId, facts: first } }: Milestone, link: string | null): object {
  const { threadId, seq, t, facts, actor } = event;
  return {
    type,
    timestamp: t,
    data: {
      threadId,
      seq,
      hash: event.hash,
      status: facts.status,
      clearance: facts.clearance,
      protocol: first.protocol ?? null,
      riskTier: first.riskTier ?? null,
      tags: first.tags ?? {},
      runId: runId ?? null,
      convenedBy: first.by ?? null,
      ...(type === "thread.ruled" && { verdict: facts.verdict, by: actor }),
      url: link,
    },
  };
}

const sentences: Readonly<Record<WebhookType, (event: LedgerEvent, first: LedgerEvent) => string>> = {
  "thread.awaiting": () => "awaits a person's ruling. Nothing may go ahead until then.",
  "thread.closed": ({ facts }, first) =>
    first.facts.advice
      ? "has ended. It is advice, and gates nothing."
      : `closed as ${facts.status}. Its clearance is ${facts.clearance}.`,
  "thread.ruled": ({ facts, actor }) =>
    `was ruled on by \`${actor}\`: ${facts.verdict}. Its clearance is ${facts.clearance}.`,
  "thread.expired": () => "had no ruling in time. Its clearance is no-go.",
  "thread.redeemed": () => "was redeemed: its action is going ahead.",
};

/** An identifier cannot hold < > & or a backtick, so none can be taken for Slack's markup. */
const slackMessage = ({ type, event, first }: Milestone, link: string | null): object => ({
  text: `Council ${link ? `<${link}|${event.threadId}>` : event.threadId} ${sentences[type](event, first)}`,
});

function signerOf(variable: string): Signer {
  const secret = process.env[variable]?.trim() ?? "";
  const key = /^(?:whsec_)?((?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?)$/.exec(secret)?.[1] ?? "";
  if (Buffer.byteLength(key, "base64") >= SECRET_BYTES) return new Signer(secret);
  const fault = secret === "" ? "is not set" : `is not ${SECRET_BYTES} or more bytes in base64`;
  return refuse(
    "INVALID_CONFIG",
    `${variable}, a webhook's secret, ${fault}. Make one with: echo whsec_$(openssl rand -base64 32)`,
  );
}

/** `viewerUrl` is asked late, since a server learns its own address only once it listens. A worker has none. */
export function webhookDestination(
  { url, secretEnv, on, format }: Webhook,
  viewerUrl: () => string | undefined,
): Destination {
  const signer = secretEnv === undefined ? undefined : signerOf(secretEnv);
  const name = `webhook-${hash("sha256", url).slice(0, 16)}`;
  return {
    name,
    on,
    // The rest of an address may be a secret, as Slack's is.
    label: `The webhook at ${new URL(url).host}`,
    async deliver(milestone, stop) {
      const { type, event } = milestone;
      const viewer = viewerUrl();
      const link = viewer ? new URL(`#/threads/${event.threadId}`, viewer).href : null;
      const body = JSON.stringify((format === "slack" ? slackMessage : payloadOf)(milestone, link));
      const [id, now] = [`${event.id}_${type.replace("thread.", "")}`, new Date()];
      const headers = {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
        ...(signer && { "webhook-signature": signer.sign(id, now, body) }),
      };
      const timeout = AbortSignal.timeout(TIMEOUT_MS);
      const signal = AbortSignal.any([stop, timeout]);
      const response = await proxiedFetch(new URL(url), { method: "POST", headers, body, signal }).catch((error) => {
        throw new Error(timeout.aborted ? "it did not answer in time." : `${error.cause?.code ?? error.name}.`);
      });
      await response.body?.cancel();
      if (!response.ok) throw answeredWith(response.status);
    },
  };
}
