import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { markup, textOf } from "./markup.js";
import { Plain, shown } from "./plain.js";

const squeezed = (text: string): string => text.replace(/\s+/g, "");

/** Someone's words, formatted. Where formatting hid any mark, the exact text is a click away. */
export function Markdown({ text }: { text: string | null }): VNode {
  const [exact, setExact] = useState(false);
  const [body, differs] = useMemo(() => {
    const source = shown(text ?? "");
    const elements = source && markup(source);
    return [elements, !!elements && squeezed(textOf(elements)) !== squeezed(source)];
  }, [text]);
  return (
    <div class="prose">
      {differs && (
        <button type="button" class="exact" aria-pressed={exact} onClick={() => setExact(!exact)}>
          Exact text
        </button>
      )}
      {(!(exact && differs) && body) || <Plain text={text} />}
    </div>
  );
}
