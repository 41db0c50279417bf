/**
 * `String.normalize` takes quadratic time on a long run of combining marks, so one reply could stall a process. A
 * grapheme joiner after every thirty marks, which no real text reaches, keeps it linear (Unicode's stream-safe form).
 */
export const normalized = (text: string, form: "NFC" | "NFKC" | "NFKD" = "NFC"): string =>
  (text.length > 30 ? text.replace(/[\p{M}\uff9e\uff9f]{30}/gu, "$&\u034f") : text).normalize(form);

/** Equal for texts that differ only in case or outer spaces. */
export const caseless = (text: string): string => normalized(text.trim()).toLowerCase();

/** Equal for texts that differ only in case or spacing. */
export const spaceless = (text: string): string => caseless(text).replace(/\s{2,}|[^\S ]/g, " ");

/** Equal for `42`, `42.0` and `+42`, however many digits they have. A leading zero marks a code, and is kept. */
export function numberKey(text: string): string {
  if (text.length > 64 || !/^[+-]?(0|[1-9]\d*)?(\.\d+)?$/.test(text) || !/\d/.test(text)) return text;
  const [whole = "", fraction = ""] = text.replace(/^[+-]/, "").split(".");
  const size = `${whole || "0"}.${fraction}`.replace(/\.?0*$/, "") || "0";
  return text.startsWith("-") && size !== "0" ? `-${size}` : size;
}
