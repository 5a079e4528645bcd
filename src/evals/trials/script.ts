import { type CallResult, orThrow, runCall } from "../../calls/run-call.ts";
import type { Caller } from "../../tenants/caller.ts";
import { terminalTool } from "../../tools/terminal.ts";
import { BerthError } from "../../wire/errors.ts";
import { execAs, MAX_OUTPUT } from "./exec-as.ts";
import { RUNNER, type Stage } from "./stage.ts";

export interface Script {
  /** Bash code. */
  command: string;
  /** Left out, it is the image's. */
  user?: string;
  env?: Record<string, string>;
  timeout?: number;
  caller?: Caller;
}

export interface Ending {
  /** Its end, if it was long. */
  output: string;
  /** Null if a signal ended it. */
  code: number | null;
  timedOut: boolean;
}

/** Runs a script to its end in the working directory, as any user. Throws if the sandbox cannot run it. */
export async function runScript(stage: Stage, script: Script): Promise<Ending> {
  const { command, user = stage.place.image.user, env, timeout = 120, caller = RUNNER } = script;
  const { sandbox } = stage;
  const args = { command, env, timeout };
  let result = sameUser(user, sandbox.profile.user)
    ? await stage.call(terminalTool, { ...args, wait_seconds: 50 }, caller)
    : await runCall({ caller, sandbox, tool: "terminal", args: { ...args, user }, changesFiles: true }, () =>
        execAs(stage, user, args),
      );
  let output = String(result.output ?? "");
  while (result.status === "running") {
    stage.setting.signal.throwIfAborted();
    result = await stage.call(terminalTool, { bg_status: result.task_id, wait_seconds: 50 }, caller);
    output = (output + (result.output ?? "")).slice(-MAX_OUTPUT);
  }
  if (!result.status) orThrow<CallResult>(result);
  return {
    output,
    code: typeof result.exit_code === "number" ? result.exit_code : null,
    timedOut: result.status === "timeout",
  };
}

/** Runs a step of the runner's own. `purpose` is as in "Could not …". */
export async function mustRun(stage: Stage, purpose: string, script: Script): Promise<string> {
  const { output, code } = await runScript(stage, script);
  if (code === 0) return output;
  throw new BerthError("UNAVAILABLE", `Could not ${purpose}: ${output.trim().slice(-500) || `exit code ${code}`}`);
}

/** The command that runs a task's script, which may have lost its mode on the way and may belong to another user. */
export function execute(path: string): string {
  return `if [[ -x ${path} ]] || chmod +x ${path} 2>/dev/null; then ${path}; else bash ${path}; fi`;
}

export function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

export function sameUser(...users: string[]): boolean {
  return new Set(users.map((user) => user.replace(/^(root|0)(:(root|0))?$/, "root"))).size === 1;
}
