import { useEffect, useRef } from "preact/hooks";

const TYPING = "textarea, select, input:not([type=range], [type=radio], [type=checkbox])";

/** Shortcuts of one key, which keep out of the way of typing. */
export function useKeys(actions: Readonly<Record<string, () => void>>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useEffect(() => {
    const pressed = (event: KeyboardEvent): void => {
      const action = latest.current[event.key];
      if (!action || event.ctrlKey || event.metaKey || (event.target as Element).matches(TYPING)) return;
      event.preventDefault();
      action();
    };
    document.addEventListener("keydown", pressed);
    return () => document.removeEventListener("keydown", pressed);
  }, []);
}
