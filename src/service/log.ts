export type Level = "info" | "warn" | "error";

/** One line for the operator. It never holds members' text or a secret. */
export type Log = (level: Level, message: string, fields?: Readonly<Record<string, unknown>>) => void;

/** Lines for people, or with `json` one object a line. */
export const logTo =
  (write: (line: string) => void, json: boolean | undefined): Log =>
  (level, message, fields) => {
    const t = new Date().toISOString();
    write(json ? JSON.stringify({ t, level, message, ...fields }) : `${t} ${message}`);
  };
