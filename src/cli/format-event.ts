import type { AuditEvent } from "../audit/chain.ts";

const WIDTH = 200;

/** One event on one line, for a person. `--json` gives the whole of it. */
export function formatEvent({
  seq,
  time,
  type,
  actor: _actor,
  hash: _hash,
  full: _full,
  ...details
}: AuditEvent): string {
  const { call, tool, args, result, ...rest } = details;
  const fields = Object.entries({ ...Object(args), ...Object(result), ...rest }).map(([key, value]) => {
    const text = JSON.stringify(value);
    return `${JSON.stringify(key).slice(1, -1)}=${text.length > WIDTH ? `${text.slice(0, WIDTH)}…` : text}`;
  });
  return [String(seq).padStart(4), time, type.padEnd(15), call && `#${call}`, tool, ...fields]
    .filter(Boolean)
    .join(" ");
}
