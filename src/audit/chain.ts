import { hash as digest } from "node:crypto";

export interface AuditEvent {
  seq: number;
  time: string;
  type: string;
  /** A caller's id, `gateway`, or `sandbox` for what the sandbox reported by itself. */
  actor: string;
  hash: string;
  [detail: string]: unknown;
}

/** A line is its event's JSON with `,"hash":"…"` added last. The hash covers the hash before it, then that JSON. */
export function seal(previous: string, json: string): { line: string; hash: string } {
  const hash = digest("sha256", previous + json);
  return { line: `${json.slice(0, -1)},"hash":"${hash}"}`, hash };
}

const SEAL = ',"hash":""}'.length + 64;

/** The line's hash, if the line is just what `seal` gave after `previous`. */
export function checkSeal(previous: string, line: string): string | undefined {
  const sealed = seal(previous, `${line.slice(0, -SEAL)}}`);
  return sealed.line === line ? sealed.hash : undefined;
}
