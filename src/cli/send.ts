import type { Readable } from "node:stream";
import type { Envelope } from "../domain/command.js";
import { refuse } from "../domain/errors.js";
import { counted } from "../projections/blocks.js";
import { visible } from "../projections/visible.js";
import { loadConfig } from "../runner/config-file.js";
import { withAdmission } from "../service/admission.js";
import type { WriterOptions } from "./define.js";
import { openInput } from "./input.js";
import { asPrincipal, writing } from "./ledger.js";
import { print, printJsonLines, progress, tell } from "./output.js";
import { type LineReply, type Send, sendStream } from "./send-stream.js";
import { colours } from "./terminal.js";

function replyInWords(reply: LineReply): string {
  const subject = [reply.line && `line ${reply.line}`, reply.threadId, reply.id].filter(Boolean).join(" ");
  if (!reply.ok) return `${colours.red("refused")}   ${subject}: ${reply.error.code}: ${visible(reply.error.message)}`;
  const kinds = reply.events.map(({ kind }) => kind.replace("council_", "")).join(", ") || "nothing to do";
  return `${reply.duplicate ? colours.dim("duplicate") : `${colours.green("ok")}       `} ${subject}: ${kinds} (${reply.status}, clearance ${reply.clearance})`;
}

/** Prints a reply for each command. If nobody reads them any more, the commands are still all sent. */
async function sendAndReport(input: Readable, send: Send, json: boolean | undefined): Promise<void> {
  const tally = { stored: 0, duplicates: 0, refused: 0 };
  const onProgress = process.stdout.isTTY ? undefined : progress("Sending", "commands");
  let last: LineReply | undefined;
  for await (const replies of sendStream(input, send)) {
    for (const reply of replies) tally[!reply.ok ? "refused" : reply.duplicate ? "duplicates" : "stored"]++;
    await (json
      ? printJsonLines(replies.map((reply) => JSON.stringify(reply)))
      : print(replies.map(replyInWords).join("\n")));
    onProgress?.(tally.stored + tally.duplicates + tally.refused);
    last = replies.at(-1);
  }
  if (tally.refused > 0) process.exitCode = 1;
  if (json) return;
  tell(
    `${counted(tally.stored, "command")} stored, ${counted(tally.duplicates, "duplicate")}, ${tally.refused} refused.`,
  );
  if (last?.ok === false && last.error.code === "STORE_UNAVAILABLE")
    tell(`Stopped at line ${last.line}. Send again from there.`);
}

interface SendOptions extends WriterOptions {
  readonly brokers?: string;
  readonly prefix?: string;
  readonly timeout?: number;
}

const SILENCE_MS = 5000;

async function sendThroughBus(input: Readable, brokers: string, { prefix, timeout, json }: SendOptions): Promise<void> {
  const { connectBus } = await import("../bus/client.js");
  const bus = await connectBus({ brokers, prefix, timeoutMs: timeout && timeout * 1000, tasks: json === true });
  let silence: NodeJS.Timeout | undefined;
  const send: Send = async (command) => {
    silence ??= setTimeout(tell, SILENCE_MS, "No reply yet. Is a council worker running?");
    return bus.send(command as Envelope).finally(() => clearTimeout(silence));
  };
  try {
    await sendAndReport(input, send, json);
  } finally {
    await bus.close();
  }
}

export async function send(file: string | undefined, options: SendOptions): Promise<void> {
  const { brokers, prefix, timeout } = options;
  if (brokers === undefined && (prefix ?? timeout) !== undefined)
    refuse("INVALID_USAGE", "--prefix and --timeout are for sending through Kafka. Add --brokers, or leave them out.");
  const input = await openInput(file);
  if (input === process.stdin && process.stdin.isTTY) tell("Type one JSON command a line, and Ctrl-D to end.");
  if (brokers !== undefined) return sendThroughBus(input, brokers, options);
  await writing(options, "create", (opened) => {
    const engine = withAdmission(opened, () => loadConfig(options.config));
    return sendAndReport(input, (command) => engine.send(command, asPrincipal), options.json);
  });
}
