// usage: node scripts/check-package.mjs [--git]
// Installs the packed tarball, or this repository by its git URL, in an empty project, and uses it as a user would.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = fileURLToPath(new URL("../", import.meta.url));
const dir = mkdtempSync(join(tmpdir(), "council-package-"));
process.on("exit", () => rmSync(dir, { recursive: true, force: true }));
const env = { ...process.env, COUNCIL_STORE: "", COUNCIL_AUDITOR_TOKEN: "a-token-for-the-package-check" };
const run = (program, ...args) =>
  execFileSync(program, args, { cwd: dir, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

const packed = () => `./${run("npm", "pack", "--silent", root).trim().split("\n").at(-1)}`;
const source = process.argv.includes("--git") ? `git+${pathToFileURL(root)}` : packed();
writeFileSync(join(dir, "package.json"), JSON.stringify({ private: true, type: "module" }));
run("npm", "install", source, "@types/node@26");

const council = join(dir, "node_modules/.bin/council");
assert.match(run(council, "demo"), /Verified/);

const server = spawn(council, ["serve", "--port", "0", "--json"], {
  cwd: dir,
  env,
  stdio: ["ignore", "pipe", "ignore"],
});
try {
  const { origin } = new URL(JSON.parse((await once(createInterface(server.stdout), "line"))[0]).url);
  const get = async (path) => {
    const response = await fetch(new URL(path, origin), {
      headers: { authorization: `Bearer ${env.COUNCIL_AUDITOR_TOKEN}` },
    });
    assert.equal(response.status, 200, path);
    return response.text();
  };
  const assets = [...(await get("/")).matchAll(/(?:src|href)="([^"]+\.(?:js|css))"/g)];
  assert.ok(assets.length > 0, "the viewer has its scripts");
  for (const [, path] of assets) await get(path);
  assert.match(await get("/v1/threads/demo-outage"), /nightly backup/);
} finally {
  server.kill();
}

// The docs' own example, checked against the published types and then run.
const [, example] = /```js\n([\s\S]+?)```/.exec(readFileSync(join(root, "docs/planners.md"), "utf8"));
const typed = `import type { Task } from "council-ledger";\nimport * as bus from "council-ledger/bus";\n${example.replace("ask(task)", "ask(task: Task)")}
// @ts-expect-error The types are real, and not all any.
export const wrong: number = clearance;
export const client: object = bus;`;
writeFileSync(join(dir, "planner.ts"), typed);
run(
  join(root, "node_modules/.bin/tsc"),
  "--strict",
  "--module",
  "nodenext",
  "--target",
  "es2023",
  "--types",
  "node",
  "planner.ts",
);
assert.equal(run(process.execPath, "planner.js"), "go postgres\n");
console.log(`Installed from ${source}: the demo, the server, the viewer and the typed library all work.`);
