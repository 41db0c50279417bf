/**
 * `String.normalize` takes quadratic time on a long run of combining marks, so one reply could stall a process. A
 * grapheme joiner after every thirty marks, which no real text reaches, keeps it linear (Unicode's stream-safe form).
 */
export const normalized = (text: string, form: "NFC" | "NFKC" | "NFKD" = "NFC"): string =>
  (text.length > 30 ? text.replace(/[\p{M}\uff9e\uff9f]{30}/gu, "$&\u034f") : text).normalize(form);
