import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Markdown } from "./markdown.js";

const SHORT = 500;

/** The first lines of a long text, with the rest a click away. */
export function Excerpt({ text }: { text: string | null }): VNode {
  const [whole, setWhole] = useState(false);
  if (text === null || text.length <= SHORT) return <Markdown text={text} />;
  return (
    <>
      <div class={whole ? undefined : "excerpt"}>
        <Markdown text={text} />
      </div>
      <button type="button" class="more" aria-expanded={whole} onClick={() => setWhole(!whole)}>
        {whole ? "Show less" : "Read all"}
      </button>
    </>
  );
}
