import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { verify } from "../audit/verify/verify.js";
import { refuse } from "../domain/errors.js";
import type { Engine } from "../handlers/commands/engine.js";
import { readRecord } from "../handlers/queries/records.js";
import { openEngine, storeLocation } from "../open.js";
import { counted } from "../projections/blocks.js";
import { present } from "../projections/present.js";
import type { ConsultationRecord } from "../projections/record-schema.js";
import type { VerbOptions } from "./define.js";
import { asPrincipal, withOpen } from "./ledger.js";
import { print, printJson } from "./output.js";
import { type Send, sendStream } from "./send-stream.js";
import { storeFlag } from "./show.js";
import { colours, forTerminal, screenWidth } from "./terminal.js";

const EXAMPLES = new URL("../../examples/", import.meta.url);

/** Every command has an id, so a second demo adds nothing. */
async function sendExamples(engine: Engine): Promise<ConsultationRecord[]> {
  const threadIds = new Set<string>();
  const send: Send = (command) => engine.send(command, asPrincipal);
  for (const name of (await readdir(EXAMPLES)).filter((file) => file.endsWith(".jsonl")).sort()) {
    for await (const replies of sendStream(createReadStream(new URL(name, EXAMPLES)), send)) {
      for (const reply of replies) {
        const { rules } = reply.ok ? {} : await readRecord(engine, reply.threadId ?? "").catch(() => ({ rules: null }));
        // An earlier release's demo left a thread of this name, which is shown as it is.
        if (!reply.ok && rules !== 1)
          refuse(reply.error.code, `examples/${name}, line ${reply.line}: ${reply.error.message}`);
        threadIds.add(reply.threadId as string);
      }
    }
  }
  return Promise.all([...threadIds].map((threadId) => readRecord(engine, threadId)));
}

function whatNext(records: readonly ConsultationRecord[], options: VerbOptions): string {
  const council = process.env.npm_lifecycle_event === "start" ? "node dist/cli/main.js" : "council";
  const first = records[0]?.threadId;
  const awaiting = records.find(({ awaitingRuling }) => awaitingRuling)?.threadId;
  const steps = [
    [`next ${first} --at 3`, "what each member was shown in round 2"],
    ...(awaiting
      ? [[`rule ${awaiting} approve --reason "Rollback is rehearsed."`, "clear the decision that awaits a person"]]
      : []),
    [
      'run "Shard now or later?" --members ollama/llama3.2,ollama/qwen3 --options now,later',
      "have real models deliberate",
    ],
    ["serve", "open these councils in the web viewer, at the link that it prints"],
  ];
  return [
    colours.bold("Try next"),
    ...steps.map(([verb, why]) => `  ${colours.dim(`# ${why}`)}\n  ${council} ${verb}${storeFlag(options)}`),
  ].join("\n");
}

export async function demo(options: VerbOptions): Promise<void> {
  // The scripts are written for the default rules, so no configuration is read.
  await withOpen(await openEngine(storeLocation(options.store), "create", {}), async (engine) => {
    const records = await sendExamples(engine);
    const verified = await verify(engine);
    if (!verified.ok) process.exitCode = 1;
    if (options.json) return void (await printJson({ ok: verified.ok, scripted: true, records, verify: verified }));
    const check = verified.ok
      ? `${colours.green("Verified")} ${counted(verified.events, "event")} in ${engine.name}: every hash, chain and schema holds.`
      : `${colours.red("The log does not verify.")} Run council verify to see why.`;
    const parts = [
      `These ${records.length} councils are scripted: no model was called.`,
      ...records.map((record) => forTerminal(present(record))),
      `${check}\n\n${whatNext(records, options)}`,
    ];
    await print(parts.join(`\n\n${colours.dim("─".repeat(screenWidth()))}\n\n`));
  });
}
