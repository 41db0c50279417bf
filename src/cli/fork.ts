import { counted } from "../projections/blocks.js";
import { type ForkOptions, fork as forkThread } from "../research/fork.js";
import type { VerbOptions } from "./define.js";
import { asMissingThread, asPrincipal, writing } from "./ledger.js";
import { print, printJson } from "./output.js";
import { readPolicy } from "./policy.js";

type Flags = VerbOptions & Omit<ForkOptions, "policy"> & { readonly policy?: string };

export async function fork(parent: string, flags: Flags): Promise<void> {
  const { at, as, replace } = flags;
  const policy = flags.policy === undefined ? undefined : await readPolicy(flags.policy);
  await writing(flags, "existing", async (engine) => {
    const forked = await forkThread(engine, asPrincipal, parent, { at, as, replace, policy });
    if (flags.json) return printJson(forked);
    const { threadId, seq, copied, leftOut, resumes, status, clearance, waitingFor } = forked;
    return print(
      [
        `${threadId}: forked from ${parent} at event ${seq}, with ${counted(copied, "command")} copied.`,
        ...leftOut.map((command) => `Event ${command.seq} (${command.type}) is left out. ${command.why}`),
        resumes ? "It takes up the parent, and can clear." : "It is an experiment, so it closes as no-go.",
        status === "open"
          ? `It waits for ${waitingFor.join(", ")}. Go on with: council resume ${threadId}`
          : `It is ${status}, with clearance ${clearance}. Read it with: council show ${threadId}`,
      ].join("\n"),
    );
  }).catch(asMissingThread);
}
