// Bundles the viewer into dist/web/. Its libraries are copied in, so their licences go with them.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = new URL("../", import.meta.url);

await build({
  absWorkingDir: fileURLToPath(root),
  entryPoints: ["web/index.html", "web/icon.svg", "web/app.tsx", "web/viewer.css"],
  outdir: "dist/web",
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
  assetNames: "[name]",
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome120", "firefox121", "safari17"],
});

const licences = ["preact", "marked", "diff", "eventsource-parser", "@fontsource-variable/inter"].map(
  (name) => `${name}\n\n${readFileSync(new URL(`node_modules/${name}/LICENSE`, root), "utf8")}`,
);
writeFileSync(new URL("dist/web/licences.txt", root), licences.join("\n\n"));
