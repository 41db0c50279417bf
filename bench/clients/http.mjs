import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { bin } from "../support.mjs";

const TOKEN = "a-token-for-the-benchmark";

export const authorized = { authorization: `Bearer ${TOKEN}` };

export async function serving(store, work, options = []) {
  const env = { ...process.env, COUNCIL_PLANNER_TOKEN: TOKEN };
  const args = [bin, "serve", "--port", "0", "--json", "--store", store, ...options];
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  createInterface(child.stderr).on("line", (line) => line.includes('"level":"info"') || console.error(line));
  try {
    return await work(new URL(JSON.parse((await once(child.stdout, "data"))[0]).url));
  } finally {
    child.kill();
    await once(child, "close");
  }
}

/** One kept-alive connection with one request at a time. Node's own client would take more CPU than the server. */
export function connection({ hostname, port, host }) {
  const socket = connect({ host: hostname, port, noDelay: true }).setEncoding("latin1");
  let [received, waiting] = ["", undefined];
  socket.on("data", (text) => {
    received += text;
    const bodyAt = received.indexOf("\r\n\r\n") + 4;
    if (bodyAt < 4 || received.length < bodyAt + Number(/content-length: (\d+)/i.exec(received)[1])) return;
    if (!received.startsWith("HTTP/1.1 200")) throw new Error(received);
    received = "";
    waiting();
  });
  const headers = `HTTP/1.1\r\nhost: ${host}\r\nauthorization: Bearer ${TOKEN}\r\ncontent-type: application/json\r\n`;
  return {
    request: (line, body = "") =>
      new Promise((resolve) => {
        waiting = resolve;
        socket.write(`${line} ${headers}content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
      }),
    close: () => socket.destroy(),
  };
}
