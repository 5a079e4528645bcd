import { basename } from "node:path/posix";
import { limitsCommands, type Policy } from "../config/policy.ts";
import type { TerminalArgs } from "../wire/args/terminal.ts";
import { denied } from "./denied.ts";
import { startsAnother } from "./launchers.ts";
import { splitWords } from "./words.ts";

/** Any other could pick the program (PATH), load code into it (LD_PRELOAD) or name a helper (PAGER). */
const HARMLESS_VARIABLE = /^(LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|COLUMNS|LINES|NO_COLOR|CI)$/;
/** A command is split on the gateway's one thread, a character at a time. */
const MAX_SPLIT = 256 * 1024;

/** A terminal call as it is run: under command lists, as one program with its arguments. Throws if it may not be. */
export function asArgv(policy: Policy, call: TerminalArgs): TerminalArgs {
  if (!limitsCommands(policy) || call.command === undefined) return call;
  const { allow_commands, block_commands = [] } = policy;
  const rule = allow_commands ? "allow_commands" : "block_commands";
  const noShell = (what: string): Error =>
    denied(
      rule,
      `Commands run with no shell here, so ${what} cannot be used.`,
      "Run one program in each call, and quote what is meant as text.",
    );
  if (call.shell_name || (call.shell ?? "bash") !== "bash") throw noShell("`shell` and `shell_name`");
  const variable = Object.keys(call.env ?? {}).find((name) => !HARMLESS_VARIABLE.test(name));
  if (variable !== undefined)
    throw denied(rule, `The variable ${quoted(variable)} could change what runs.`, "Leave it out of `env`.");

  if (!call.args && call.command.length > MAX_SPLIT)
    throw denied(
      rule,
      `A command may have ${MAX_SPLIT} characters here.`,
      "Pass its words as `args`, or text as `stdin`.",
    );
  const words = call.args ? [call.command, ...call.args] : splitWords(call.command);
  if (!Array.isArray(words)) throw noShell(quoted(words.syntax));
  const [command = "", ...args] = words;
  const program = basename(command);
  const isBlocked = (name: string): boolean => block_commands.some((blocked) => basename(blocked) === name);
  if (isBlocked(program))
    throw denied(
      "block_commands",
      `The command ${quoted(command)} is blocked.`,
      `These are blocked: ${block_commands.join(", ")}.`,
    );
  // Whole, so that `./ls` is not taken for `ls`.
  if (allow_commands && !allow_commands.includes(command))
    throw denied(
      rule,
      `The command ${quoted(command)} is not allowed.`,
      `These are allowed: ${allow_commands.join(", ") || "none"}.`,
    );
  if (program === "find" && args.includes("-delete") && isBlocked("rm"))
    throw denied("block_commands", '"find -delete" does what the blocked command "rm" does.', "Leave the files there.");
  const culprit = startsAnother(program, args, allow_commands !== undefined);
  if (culprit !== undefined)
    throw denied(
      rule,
      `${quoted(culprit)} could start another program, which the command lists would not see.`,
      "It cannot be run so here. If it is there to start a program, call that program directly.",
    );
  // Only sed can tell for sure whether a script of its own runs a command.
  return { ...call, command, args: program === "sed" ? ["--sandbox", ...args] : args };
}

function quoted(text: string): string {
  return JSON.stringify(text.slice(0, 100));
}
