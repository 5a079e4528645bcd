import { spawn } from "node:child_process";
import { once } from "node:events";
import { atMost } from "../../wire/at-most.ts";
import { endGroup, type Leftovers } from "../leftovers.ts";

export interface HostCommand {
  command: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeout: number;
}

export interface HostEnding {
  /** Its end, if it was long. */
  output: string;
  /** Such as "exit code 3". Left out if all went well. */
  failure?: string;
  timedOut: boolean;
}

const MAX_OUTPUT = 4 * 2 ** 20;
const GRACE_MS = 1000;

/** Runs a shell command in a process group of its own, which ends with it, at its timeout or at an abort. */
export async function runOnHost(
  { command, cwd, env, timeout }: HostCommand,
  leftovers: Leftovers,
  signal: AbortSignal,
): Promise<HostEnding> {
  signal.throwIfAborted();
  const detached = process.platform !== "win32";
  const child = spawn(command, { cwd, env, shell: true, detached, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn");
  const group = { processes: child.pid as number };
  leftovers.expect(group);

  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      if (output.length > 2 * MAX_OUTPUT) output = output.slice(-MAX_OUTPUT);
    });
  }
  const closed = once(child, "close");
  const grace = (): Promise<unknown> => atMost(GRACE_MS, closed);
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), timeout * 1000);
  try {
    await once(child, "exit", { signal: AbortSignal.any([signal, late.signal]) });
  } catch {
    endGroup(group.processes, "SIGTERM");
    await grace();
  }
  clearTimeout(timer);
  await leftovers.remove(group);
  // A process that has left the group may hold the pipes for ever.
  await grace();
  child.stdout.destroy();
  child.stderr.destroy();
  signal.throwIfAborted();
  const failure = child.signalCode ?? (child.exitCode ? `exit code ${child.exitCode}` : undefined);
  return { output: output.slice(-MAX_OUTPUT), failure, timedOut: late.signal.aborted };
}
