import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { serveMcp } from "../mcp/server.js";
import { storeLocation } from "../open.js";
import { gist } from "../projections/visible.js";
import { loadConfig } from "../runner/config-file.js";
import type { WriterOptions } from "./define.js";
import { tell } from "./output.js";

export async function mcp(options: WriterOptions): Promise<void> {
  const config = await loadConfig(options.config);
  if (process.stdin.isTTY)
    tell("This server waits for an MCP client. To add it to Claude Code: claude mcp add council -- council mcp");
  // The SDK adds a listener for each result that waits for the pipe.
  process.stdout.setMaxListeners(0);
  const transport = new StdioServerTransport();
  transport.onerror = (error) => tell(`Cannot read a message from the client: ${gist(error.message, 200)}`);
  const ended = new Promise((resolve) => {
    process.stdin.once("end", resolve).once("close", resolve);
    process.once("SIGTERM", resolve).once("SIGINT", resolve);
  });
  await serveMcp(transport, storeLocation(options.store), config, ended);
  process.stdin.destroy();
}
