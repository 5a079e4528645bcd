import { setTimeout as sleep } from "node:timers/promises";

/** Gives undefined for work that is late or fails. */
export function atMost<T>(ms: number, work?: Promise<T>): Promise<T | undefined> {
  const timeout = new AbortController();
  const late = sleep(ms, undefined, { signal: timeout.signal, ref: false });
  return Promise.race([work, late])
    .catch(() => undefined)
    .finally(() => timeout.abort());
}
