import { useEffect, useState } from "preact/hooks";

/** The time, kept current: a clearance expires without any event. */
export function useNow(): string {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick((count) => count + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return new Date().toISOString();
}
