import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { expect, onTestFinished, vi } from "vitest";
import { MAX_RESULT_BYTES } from "../../src/mcp/bounds.js";
import { serveMcp } from "../../src/mcp/server.js";
import { bin, testCli } from "../support/cli.js";
import { scratch } from "../support/files.js";
import { openTestLedger } from "../support/ledger.js";

export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

export function configure({ dir: cwd, env }, config) {
  writeFileSync(join(cwd, "council.config.json"), JSON.stringify(config));
  execFileSync(process.execPath, [bin, "allow"], { cwd, env });
}

/** The official client on `council mcp`, whose stdout must hold nothing but protocol. */
export async function stdioAgent(cli = testCli()) {
  const { dir: cwd, env } = cli;
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [bin, "mcp", "--config", "council.config.json"],
    cwd,
    env,
  });
  return { ...(await agentOn(transport)), cli };
}

/** The official client on a server in this process. `ledger()` opens the same store, as a principal. */
export async function testAgent(config = {}, store = undefined) {
  const dir = scratch();
  const location = store ?? join(dir, "ledger.db");
  const [near, far] = InMemoryTransport.createLinkedPair();
  // Through JSON, as a pipe would carry it.
  const send = far.send.bind(far);
  far.send = (message) => send(JSON.parse(JSON.stringify(message)));
  const served = serveMcp(far, location, config, new Promise(() => {}));
  let opened = null;
  onTestFinished(async () => {
    await served;
    await (await opened)?.engine.close();
  });
  const ledger = () => {
    opened ??= openTestLedger({ store: location, ...config });
    return opened;
  };
  return { ...(await agentOn(near)), dir, ledger };
}

/** Every result is checked against the size limit. */
async function agentOn(transport) {
  const client = new Client({ name: "test", version: "1" });
  const faults = [];
  // The client handles a result before a progress report that came just ahead of it, and then calls that one unknown.
  client.onerror = ({ message }) => /unknown token/.test(message) || faults.push(message);
  await client.connect(transport);
  onTestFinished(async () => {
    await client.close();
    expect(faults).toEqual([]);
  });

  async function call(name, input, options) {
    const { content, structuredContent, isError } = await client.callTool(
      { name: `council_${name}`, arguments: input },
      undefined,
      options,
    );
    expect(content).toEqual([{ type: "text", text: JSON.stringify(structuredContent) }]);
    expect(Buffer.byteLength(content[0].text)).toBeLessThan(MAX_RESULT_BYTES);
    expect(isError).toBe(structuredContent.ok === false);
    return structuredContent;
  }
  const send = (command) => call("send", { threadId: "t", ...command });
  return {
    client,
    transport,
    call,
    send,
    async play(...commands) {
      for (const command of commands) expect(await send(command)).toMatchObject({ ok: true });
    },
  };
}
