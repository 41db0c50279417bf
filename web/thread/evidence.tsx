import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ThreadView } from "../../src/http/thread-view.js";
import { counted } from "../../src/projections/blocks.js";
import { request, threadPath } from "../api.js";
import { refresh } from "../live.js";
import { useAttempt } from "../loading.js";
import { Alert, Chip } from "../parts.js";
import { shown } from "../text/plain.js";

const SIGNING_MS = 3000;

type Check = ThreadView["check"];

async function saveBundle(threadId: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(`${threadPath(threadId)}/bundle`)).blob());
  Object.assign(document.createElement("a"), { href, download: `${threadId}.bundle.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const Faults = ({ problems }: Check): VNode => (
  <div class="notice bad" role="alert">
    <b>This thread does not verify. Do not rely on what this page shows.</b>
    <ul>
      {problems.slice(0, 10).map(({ seq, message }, place) => (
        <li key={place}>{shown(seq === null ? message : `Event ${seq}: ${message}`)}</li>
      ))}
    </ul>
    Run <code>council verify</code> for the whole report.
  </div>
);

export function Badge({ ok, events, sealed }: Check): VNode {
  if (!ok) return <Chip colour="bad">Does not verify</Chip>;
  return sealed === events ? (
    <Chip colour="good">Verified</Chip>
  ) : (
    <Chip>{counted(events - sealed, "event")} not yet signed</Chip>
  );
}

/** The server's check of the very events on the page, and how to repeat it without the server. */
export function Evidence({ threadId, check }: { threadId: string; check: Check }): VNode {
  const [explained, setExplained] = useState(false);
  const download = useAttempt();
  const unsigned = check.ok && check.sealed < check.events;
  // A new checkpoint does not move the log's head, so nothing else would tell of it.
  useEffect(() => {
    if (!unsigned) return;
    const timer = setTimeout(() => document.hidden || refresh(), SIGNING_MS);
    return () => clearTimeout(timer);
  }, [check]);
  const save = (): void => {
    setExplained(true);
    void download.run(() => saveBundle(threadId));
  };

  return (
    <>
      <div class="evidence">
        <Badge {...check} />
        <button type="button" class="quiet" aria-expanded={explained} onClick={() => setExplained(!explained)}>
          How to check
        </button>
        <button type="button" class="quiet" onClick={save}>
          Download evidence
        </button>
      </div>
      {explained && (
        <section class="notice plain stack checking" aria-label="How to check">
          <p>
            The server checked these events' hashes, text and chain against the rules. A signed checkpoint covers{" "}
            {check.sealed} of {counted(check.events, "event")}.
            {unsigned && " Until it covers the rest, someone with the store's files could change them unnoticed."}
          </p>
          <p>To check without trusting the server, download the evidence and run:</p>
          <pre>council verify --bundle {threadId}.bundle.json --key key.txt</pre>
          <p>
            <code>key.txt</code> holds the ledger's verifier key, which <code>council checkpoint</code> prints. Get it
            from the operator, and not from this page.
          </p>
          <Alert message={download.error} />
        </section>
      )}
    </>
  );
}
