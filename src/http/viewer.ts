import { readdir, readFile } from "node:fs/promises";
import { extname } from "node:path";
import { messageOf, refuse } from "../domain/errors.js";

const FOLDER = new URL("../../dist/web/", import.meta.url);

const contentTypes: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

/** Should members' text ever be taken for markup, it could still run nothing and load nothing. */
const POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "font", "connect"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** The viewer's built files by path. They are read once, so no request ever names a file on disk. */
export async function viewerFiles(): Promise<Map<string, () => Response>> {
  const names = await readdir(FOLDER).catch((error) =>
    refuse("INTERNAL", `The viewer is not built (${messageOf(error)}). Run npm run build.`),
  );
  const files = new Map<string, () => Response>();
  for (const name of names) {
    const bytes = await readFile(new URL(name, FOLDER));
    const headers = {
      "content-type": contentTypes[extname(name)] ?? "text/plain; charset=utf-8",
      "content-security-policy": POLICY,
      "cross-origin-opener-policy": "same-origin",
      "cross-origin-resource-policy": "same-origin",
      "referrer-policy": "no-referrer",
      "x-content-type-options": "nosniff",
      "x-dns-prefetch-control": "off",
      "cache-control": "no-cache",
    };
    files.set(name === "index.html" ? "/" : `/${name}`, () => new Response(bytes, { headers: { ...headers } }));
  }
  return files;
}
