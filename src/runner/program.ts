import { type ChildProcess, spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { messageOf } from "../domain/errors.js";
import { type Answer, type Failure, MAX_REPLY_CHARACTERS, type Request } from "./call.js";

const GRACE_MS = 300;
const KEPT_STDERR = 64 * 1024;
const onWindows = process.platform === "win32";

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function canStart(program: string): boolean {
  const folders = /[/\\]/.test(program) ? [""] : (process.env.PATH ?? "").split(delimiter);
  const names = onWindows ? [program, `${program}.exe`] : [program];
  return folders.some((folder) => names.some((name) => isExecutable(join(folder, name))));
}

function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid !== undefined) process.kill(onWindows ? pid : -pid, signal);
  } catch {
    // It has ended already.
  }
}

const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) signalGroup(child, "SIGKILL");
});

/** A program remembers nothing, so it gets the whole exchange as one text. */
const asOneText = ({ system, messages }: Request): string =>
  [
    ...(system ? [system] : []),
    ...messages.map(({ role, text }) => (role === "user" ? text : `# YOUR EARLIER REPLY\n${JSON.stringify(text)}`)),
  ].join("\n\n");

/** Starts a program with no shell, in a process group of its own. Nothing in that group outlives the call. */
export function askProgram(
  [program = "", ...args]: readonly string[],
  env: NodeJS.ProcessEnv,
  request: Request,
): Promise<Answer | Failure> {
  return new Promise<Answer | Failure>((resolve, reject) => {
    const child = spawn(program, args, { env, detached: !onWindows });
    let [stdout, stderr] = ["", ""];
    let ending: NodeJS.Timeout | undefined;

    // What it started may keep the pipes open after it has gone.
    function endSoon(): void {
      ending ??= setTimeout(() => {
        signalGroup(child, "SIGKILL");
        // After one more round of reading, in case this process was too busy to drain the pipes.
        setImmediate(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()));
      }, GRACE_MS);
    }
    function stop(): void {
      signalGroup(child, "SIGTERM");
      endSoon();
    }

    child.on("error", reject).on("exit", endSoon);
    running.add(child);
    request.signal.addEventListener("abort", stop);
    child.on("close", (status, signal) => {
      clearTimeout(ending);
      signalGroup(child, "SIGKILL");
      running.delete(child);
      request.signal.removeEventListener("abort", stop);
      if (stdout.length > MAX_REPLY_CHARACTERS) return resolve({ text: stdout, truncated: true });
      if (status === 0 && !request.signal.aborted) return resolve({ text: stdout, truncated: false });
      const lastWords = (stderr.trim() || stdout.trim()).split(/\r?\n/).slice(-5).join(" ");
      const message = signal ? `It was ended by ${signal}. ${lastWords}` : lastWords;
      resolve({ failure: "program-failed", status: status ?? undefined, message, text: stdout });
    });
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      if (stdout.length > MAX_REPLY_CHARACTERS) return stop();
      stdout += text;
      request.onText?.(text);
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-KEPT_STDERR);
    });
    // A program may answer without reading all of its input.
    child.stdin.on("error", () => {}).end(asOneText(request));
  }).catch((error: unknown) => ({ failure: "program-failed", message: messageOf(error), free: true }));
}
