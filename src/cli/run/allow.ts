import { visible } from "../../projections/visible.js";
import { setAllowed } from "../../runner/config-file.js";
import { print, printJson } from "../output.js";

export async function allow({ revoke, json }: { revoke?: boolean; json?: boolean }): Promise<void> {
  const risks = await setAllowed(!revoke);
  if (json) return void (await printJson({ ok: true, allowed: !revoke, risks }));
  const heading = `${revoke ? "No longer allowed" : "Allowed, until it changes"}: council.config.json in this folder.`;
  await print([heading, ...risks.map((risk) => `  - ${visible(risk)}`)].join("\n"));
}
