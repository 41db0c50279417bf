import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const tsc = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin/tsc");

rmSync("dist", { recursive: true, force: true });
try {
  execFileSync(process.execPath, [tsc], { stdio: "inherit" });
} catch {
  process.exit(1);
}
chmodSync("dist/cli/main.js", 0o755);
if (existsSync("web/build.mjs")) await import("../web/build.mjs");
