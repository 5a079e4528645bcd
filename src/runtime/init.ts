import { KIT } from "../wire/layout.ts";

/**
 * Process 1 of a sandbox. It reaps orphans, and exits, which stops the container, once the guest has not signalled
 * for `seconds`. Nothing inside can kill process 1, and its wait starts no process, so it works at the pid limit too.
 * It runs the lines of `last` before it exits, in which `wait_for_silence SECONDS` waits in the same way again.
 */
export function initCommand(seconds: number, last: string[] = []): string[] {
  return asInit([...waiting(seconds), ...last]);
}

/** A container's own streams outlast its first program, so this on stderr tells of that program's end. */
export const FIRST_ENDED = "\x04";

/** As `initCommand`, but process 1 begins by starting `program` on the container's own stdin and stdout. */
export function initCommandWith(seconds: number, program: string[]): string[] {
  const start = `{ cd /; "$@"; printf '\\4' >&2; } <&0 &`;
  return [...asInit([start, "exec &>/dev/null </dev/null", ...waiting(seconds)]), ...program];
}

function waiting(seconds: number): string[] {
  return [
    "exec 3<> <(:)",
    "wait_for_silence() { for ((quiet = 0; quiet < $1; quiet++)); do read -r -t 1 -u 3; done; }",
    `wait_for_silence ${Math.ceil(seconds)}`,
  ];
}

function asInit(lines: string[]): string[] {
  return [`${KIT}/bin/bash`, "--norc", "-pc", ["trap 'quiet=0' USR1", ...lines].join("\n"), "berth-init"];
}
