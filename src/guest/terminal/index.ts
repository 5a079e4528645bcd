import type { TerminalArgs } from "../../wire/args/terminal.ts";
import { BerthError } from "../../wire/errors.ts";
import type { Handler } from "../context.ts";
import type { Job } from "../tasks/job.ts";
import type { Runner } from "../tasks/runner.ts";
import { Turns } from "../tasks/turns.ts";
import { startCommand } from "./command.ts";
import { freshShell } from "./fresh-shell.ts";
import { Launchers } from "./launchers.ts";
import { NamedShell } from "./named-shell.ts";
import { ttyShell } from "./tty-shell.ts";

const MAX_NAMED_SHELLS = 32;

/** The `terminal` tool: runs commands, and follows the tasks of every tool. */
export function createTerminal(runner: Runner): Handler<TerminalArgs & { delegated?: true }> {
  const { context, tasks } = runner;
  const guest = { ...runner, launchers: new Launchers(context) };
  const named = new Map<string, { shell: NamedShell; turns: Turns }>();
  const delegate = new Turns("The delegate", runner.tasks);

  setImmediate(() => {
    guest.launchers.prepare();
    // A call that needs a pipe tries again, and reports what went wrong.
    guest.fifos.refill().catch(() => {});
  });

  function findNamed(name: string): { shell: NamedShell; turns: Turns } {
    const found = named.get(name);
    if (found) return found;
    if (named.size >= MAX_NAMED_SHELLS) for (const [key, { shell }] of named) if (shell.ended) named.delete(key);
    if (named.size >= MAX_NAMED_SHELLS) {
      throw new BerthError("QUOTA_EXCEEDED", `A sandbox has at most ${MAX_NAMED_SHELLS} named shells.`, {
        hint: `Use one of them, or run \`exit\` in it: ${[...named.keys()].join(", ")}.`,
      });
    }
    const subject = `The shell ${JSON.stringify(name)}`;
    const made = { shell: new NamedShell(subject, guest), turns: new Turns(subject, runner.tasks) };
    named.set(name, made);
    return made;
  }

  return async (args, call) => {
    if (args.bg_status) return tasks.status(args.bg_status, args, call);
    if (args.bg_kill) return tasks.kill(args.bg_kill);
    if (args.bg_list) return tasks.list();

    const { timeout, wait_seconds, run_in_background, description } = args;
    const command = [args.command, ...(args.args ?? [])].join(" ");
    const options = { tool: "terminal", command, description, timeout, wait_seconds, run_in_background };
    if (args.delegated) {
      // Its prompts are one conversation, so they take turns.
      const start = (): Promise<Job> => startCommand(args, freshShell(guest), guest);
      return delegate.run(start, { ...options, tool: "delegate", command: args.stdin ?? "" }, call);
    }
    if (args.shell_name) {
      const { shell, turns } = findNamed(args.shell_name);
      return turns.run(() => startCommand(args, shell, guest), options, call);
    }
    const shell = args.tty ? ttyShell(context) : freshShell(guest);
    return tasks.run(await startCommand(args, shell, guest), options, call);
  };
}
