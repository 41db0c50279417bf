import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, vi } from "vitest";
import { MAX_RESULT_BYTES } from "../../src/mcp/bounds.js";
import { bin, testCli } from "../support/cli.js";

export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

export const configure = (cli, config) => writeFileSync(join(cli.dir, "council.config.json"), JSON.stringify(config));

/** The official client on `council mcp`. Every result is checked for its bound, and stdout for anything but protocol. */
export async function testAgent(cli = testCli()) {
  const client = new Client({ name: "test", version: "1" });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [bin, "mcp"],
    cwd: cli.dir,
    env: cli.env,
  });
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
    cli,
    client,
    transport,
    call,
    send,
    async play(...commands) {
      for (const command of commands) expect(await send(command)).toMatchObject({ ok: true });
    },
  };
}
