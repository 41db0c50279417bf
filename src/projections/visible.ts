const HIDDEN = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Shows control and bidirectional characters, line breaks among them, as escapes. */
export const visible = (text: string): string => text.replace(HIDDEN, escaped);

/** A text's lines, each safe to print. */
export const visibleLines = (text: string): string[] => text.split(/\r?\n/).map(visible);

/** The start of a text, on one line. */
export function gist(text: string, width: number): string {
  const flat = visible(
    text
      .slice(0, width * 4)
      .replace(/\r?\n/g, " ")
      .replace(/ +/g, " ")
      .trim(),
  );
  return flat.length > width || text.length > width * 4 ? `${flat.slice(0, width - 1).toWellFormed()}…` : flat;
}
