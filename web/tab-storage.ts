import { useState } from "preact/hooks";

/** What this tab keeps across a reload. Signing out clears all of it. */
export const recall = <Value>(key: string): Value | undefined =>
  JSON.parse(sessionStorage.getItem(`council:${key}`) ?? "null") ?? undefined;

export function remember(key: string, value: unknown): void {
  if (value === undefined) sessionStorage.removeItem(`council:${key}`);
  else sessionStorage.setItem(`council:${key}`, JSON.stringify(value));
}

export function forgetAll(): void {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith("council:")) sessionStorage.removeItem(key);
}

/** A form's unsent fields, which outlast the form, a reload and a new sign-in. Setting `undefined` discards them. */
export function useUnsent<Form extends object>(key: string, blank: Form): [Form, (changes?: Partial<Form>) => void] {
  const [form, setForm] = useState(() => ({ ...blank, ...recall<Form>(key) }));
  const change = (changes?: Partial<Form>): void => {
    const next = changes && { ...blank, ...recall<Form>(key), ...changes };
    remember(key, next);
    setForm(next ?? blank);
  };
  return [form, change];
}
