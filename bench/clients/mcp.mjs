import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { bin, mustSucceed } from "../support.mjs";

export async function connect(store) {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [bin, "mcp", "--store", store] }));
  async function call(name, input) {
    const { structuredContent: result, isError } = await client.callTool(
      { name: `council_${name}`, arguments: input },
      undefined,
      { timeout: 600_000 },
    );
    if (isError) mustSucceed(result);
    return result;
  }
  return { client, call };
}
