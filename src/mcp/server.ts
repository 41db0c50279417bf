import { createRequire } from "node:module";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import { problemOf, quoted } from "../domain/errors.js";
import type { Engine } from "../handlers/commands/engine.js";
import { openEngine } from "../open.js";
import { gist } from "../projections/visible.js";
import type { Config } from "../runner/config.js";
import { withAdmission } from "../service/admission.js";
import type { Presence } from "../stores/store.js";
import { askTool } from "./ask.js";
import { INSTRUCTIONS } from "./guide.js";
import { listTool, nextTool, showTool } from "./read.js";
import { runTool } from "./run.js";
import { createRuns } from "./runs.js";
import { sendTool } from "./send.js";
import { inputSchemaOf } from "./tool.js";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

const resultOf = (value: { ok?: unknown }): CallToolResult => ({
  content: [{ type: "text", text: JSON.stringify(value) }],
  structuredContent: value,
  isError: value.ok === false,
});

/** Serves the tools until `ended` resolves or the transport closes, and finishes the calls under way. */
export async function serveMcp(
  transport: Transport,
  location: string,
  config: Config,
  ended: Promise<unknown>,
): Promise<void> {
  // The plain server, because the SDK's higher one would judge arguments first, in words of its own.
  const server = new Server(
    { name: "council-ledger", version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  const tools = [sendTool, nextTool, showTool, listTool, askTool(location), runTool(config)];
  const runs = createRuns(location, config);
  const underWay = new Set<Promise<unknown>>();
  let opened: Promise<Engine> | undefined;

  function engine(presence: Presence): Promise<Engine> {
    const open = (): Promise<Engine> =>
      openEngine(location, presence, config).then((engine) => withAdmission(engine, () => config));
    // A chain, so that commands keep their order and a store that was missing or down is tried again.
    opened = opened?.catch(open) ?? open();
    return opened;
  }

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.map(({ input, answer, ...described }) => ({ ...described, inputSchema: inputSchemaOf(input) })),
  }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const tool = tools.find(({ name }) => name === params.name);
    if (!tool) throw new McpError(ErrorCode.InvalidParams, `There is no tool ${quoted(params.name)}.`);

    const cancelling = new AbortController();
    // The SDK also aborts every call when the transport closes, and a moment later it has no transport.
    const onAbort = (): void => queueMicrotask(() => server.transport && cancelling.abort());
    if (signal.aborted && server.transport) cancelling.abort();
    else signal.addEventListener("abort", onAbort);

    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const report = (message: string): void => {
      if (progressToken === undefined) return;
      const notice = { progressToken, progress: ++progress, message: gist(message, 300) };
      sendNotification({ method: "notifications/progress", params: notice }).catch(() => {});
    };

    const answer = tool
      .answer(params.arguments ?? {}, { engine, runs, cancelled: cancelling.signal, report })
      .catch((error: unknown) => ({ ok: false, error: problemOf(error) }));
    underWay.add(answer);
    return resultOf(await answer.finally(() => underWay.delete(answer)));
  });

  const closed = Promise.withResolvers<void>();
  server.onclose = closed.resolve;
  await server.connect(transport);
  await Promise.race([ended, closed.promise]);
  runs.detach();
  do await Promise.all([...underWay, nextTurn()]);
  while (underWay.size > 0);
  await nextTurn();
  await server.close();
  await runs.close();
  await (await opened?.catch(() => undefined))?.close();
}
