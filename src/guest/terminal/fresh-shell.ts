import type { Exit } from "../processes/programs.ts";
import { endProcesses, signalProcesses } from "../processes/sweep.ts";
import { type Launcher, NEVER_RAN } from "./launcher.ts";
import { untilTaken } from "./launchers.ts";
import { quote } from "./script.ts";
import type { Guest, Shell } from "./shell.ts";
import { openPipes } from "./streams.ts";

/** Runs a command in a launcher's spare shell, which ends with it. */
export function freshShell({ launchers, fifos }: Guest): Shell {
  return {
    async start({ mark, setup, command }, args, transcript) {
      const streams = await openPipes(args, transcript, fifos, () => signalProcesses({ mark }, "SIGINT"));
      const request = [
        'echo "berth started $$"',
        `exec ${streams.redirections} && { ${setup}; } || exit 126`,
        "OLDPWD=$PWD",
        `BASH_EXECUTION_STRING=${quote(command)}`,
        ...execIfSimple(command),
      ].join("; ");
      let launcher: Launcher | undefined;
      let stopped = false;

      const attempt = async (): Promise<Exit | undefined> => {
        const taken = await launchers.take();
        launcher = taken;
        const ending = stopped ? undefined : await taken.run(request);
        launcher = undefined;
        launchers.giveBack(taken);
        return ending ?? (stopped ? NEVER_RAN : undefined);
      };
      const stop = (): Promise<void> => {
        stopped = true;
        if (!launcher?.shell) launcher?.close();
        return endProcesses({ mark, group: launcher?.shell });
      };
      return { ended: untilTaken(attempt).finally(streams.close), stop, input: streams.input };
    },
  };
}

/** A name, then only plain or quoted words. */
const SIMPLE = /^(?!time\b)([\w./][\w./-]*)(?: (?:[^;&|()<>'"`\\$\n]|'[^']*'|"[^"`\\$]*")*)?$/;

/** The common ones, of which bash need not be asked. */
const BUILTINS = new Set(["cd", "echo", "export", "kill", "printf", "pwd", "test", "true", "type"]);

/** As with `bash -c`, a lone program takes the shell's place. That saves a fork, and shows which signal ends it. */
function execIfSimple(command: string): string[] {
  const name = command.length < 10_000 && SIMPLE.exec(command)?.[1];
  if (!name || BUILTINS.has(name)) return [];
  // `hash` passes over builtins and functions.
  const isProgram = name.includes("/")
    ? `[[ -f ${name} && -x ${name} ]]`
    : `{ hash ${name} && hash -t ${name}; } &>/dev/null`;
  return [`if ${isProgram}; then BASH_EXECUTION_STRING="exec $BASH_EXECUTION_STRING"; fi`];
}
